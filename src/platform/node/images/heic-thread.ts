/** libheif is WebAssembly and takes most of a second for a phone photo, so it runs in a worker thread. */
import { createRequire } from 'node:module'
import { Tinypool } from 'tinypool'
import { decodeWithLibheif, type Libheif } from '../../../image/index.ts'

/**
 * The URL of this module in the build. Import the module only dynamically, so that the bundler keeps it in a
 * separate file.
 */
export const THREAD_FILE: string = import.meta.url

/** Loaded by the first task, since the calling thread imports this module only for `THREAD_FILE`. */
let heif: Libheif

export default async function decodePrimaryImage(bytes: Uint8Array): Promise<unknown> {
  heif ??= createRequire(import.meta.url)('libheif-js/wasm-bundle')
  const image = await decodeWithLibheif(heif, bytes)
  if (!('data' in image)) return image
  // Transfers the pixel buffer to the caller without a copy.
  const transferable = { [Tinypool.valueSymbol]: image, [Tinypool.transferableSymbol]: [image.data.buffer] }
  return Tinypool.move(transferable as never)
}
