/** Fetches a publisher's weight file and verifies it. This is the only code in the package that downloads. */
import { hash } from 'node:crypto'
import { createReadStream, existsSync } from 'node:fs'
import { basename, join } from 'node:path'
import { InputError, quote } from '../../core/index.ts'
import type { WeightFile, WeightSource } from '../../face/index.ts'

const DOWNLOAD_TIMEOUT_MS = 10 * 60_000

type Chunks = AsyncIterable<Uint8Array>

/** Opens the first of `urls` that exists. */
async function openUrl(urls: readonly string[]): Promise<Chunks> {
  const [url, ...otherUrls] = urls
  const response = await fetch(url, { signal: AbortSignal.timeout(DOWNLOAD_TIMEOUT_MS) })
  if (response.ok && response.body) return response.body
  await response.body?.cancel()
  if (response.status === 404 && otherUrls.length > 0) return openUrl(otherUrls)
  throw new Error(`the server answered ${response.status}`)
}

/** A mirror may hold a file at its top level, in the publisher's subdirectory, or at its path in the repository. */
async function openMirror(mirror: string, source: WeightSource, { path }: WeightFile): Promise<Chunks> {
  const paths = [basename(path), `${source.mirrorDirectory}/${basename(path)}`, path]
  if (/^https?:\/\//i.test(mirror))
    return openUrl(paths.map((item) => `${mirror.replace(/\/$/, '')}/${item}`))
  const localPath = paths.map((item) => join(mirror, item)).find((item) => existsSync(item))
  if (!localPath) throw new Error('no such file')
  return createReadStream(localPath)
}

/** Reads `file` from its publisher, or from `mirror`, a directory or URL. `onBytes` receives each chunk's length. */
export async function fetchWeightFile(
  source: WeightSource,
  file: WeightFile,
  mirror: string | undefined,
  onBytes: (byteCount: number) => void,
): Promise<Uint8Array> {
  const publisherUrl = `https://raw.githubusercontent.com/${source.repository}/${source.commit}/${file.path}`
  const bytes = new Uint8Array(file.byteLength)
  try {
    let offset = 0
    for await (const chunk of await (mirror === undefined
      ? openUrl([publisherUrl])
      : openMirror(mirror, source, file))) {
      if (offset + chunk.length > bytes.length)
        throw new Error(`it is longer than the expected ${bytes.length} bytes`)
      bytes.set(chunk, offset)
      offset += chunk.length
      onBytes(chunk.length)
    }
    if (offset < bytes.length) throw new Error(`it ended after ${offset} of ${bytes.length} bytes`)
    if (hash('sha256', bytes) !== file.sha256)
      throw new Error("its SHA-256 is not that of the publisher's file")
    return bytes
  } catch (error) {
    const { message, cause } = error as Error
    throw new InputError(
      `Cannot get ${basename(file.path)} from ${mirror === undefined ? 'its publisher' : quote(mirror)} ` +
        `(${cause instanceof Error ? cause.message || message : message}). Nothing was installed. ` +
        `Try again, or save ${publisherUrl} in a directory and give that with --from.`,
      { cause: error },
    )
  }
}
