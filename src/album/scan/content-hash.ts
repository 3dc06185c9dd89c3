import { createHash } from 'node:crypto'
import { createReadStream } from 'node:fs'
import { UnreadableError } from '../../core/index.ts'
import { encodePath, getErrorReason, statFile } from '../../platform/node/index.ts'

/** Of a file that is more than twice as large, only this many bytes at each end are hashed. */
const SAMPLE_BYTES = 16 * 2 ** 20

/** Identifies a file's content after a move. It is stored in the index, so its definition must not change. */
export async function computeContentHash(path: string): Promise<string> {
  const { size } = statFile(path)
  const hash = createHash('sha256').update(`${size}:`)
  const ranges = size > 2 * SAMPLE_BYTES ? [{ end: SAMPLE_BYTES - 1 }, { start: size - SAMPLE_BYTES }] : [{}]
  try {
    for (const range of ranges)
      for await (const chunk of createReadStream(encodePath(path), { ...range, highWaterMark: 2 ** 20 }))
        hash.update(chunk)
  } catch (error) {
    throw new UnreadableError(path, getErrorReason(error))
  }
  return hash.digest('base64url')
}
