import { Unzlib } from 'fflate'
import type { Inflate } from '../../datasets/index.ts'

/** Input bytes inflated per step. One step can exceed the output limit by only a few megabytes. */
const CHUNK_BYTES = 16_384

function computeAdler32(bytes: Uint8Array): number {
  let [a, b] = [1, 0]
  for (let i = 0; i < bytes.length; i++) {
    a = (a + bytes[i]) % 65521
    b = (b + a) % 65521
  }
  return b * 65536 + a
}

/** `DecompressionStream` is not used because it is asynchronous and rejects a stream prefix. */
export const inflateInBrowser: Inflate = (bytes, limit, partial) => {
  const output = new Uint8Array(limit)
  let length = 0
  const stream = new Unzlib((part) => {
    output.set(part, length)
    length += part.length
  })
  for (let offset = 0; offset < bytes.length; offset += CHUNK_BYTES)
    stream.push(
      bytes.subarray(offset, offset + CHUNK_BYTES),
      !partial && offset + CHUNK_BYTES >= bytes.length,
    )
  const inflated = output.subarray(0, length)
  // fflate does not verify the Adler-32 checksum, so a corrupt file would decode to wrong images.
  const expectedChecksum = new DataView(bytes.buffer, bytes.byteOffset).getUint32(bytes.length - 4)
  if (!partial && computeAdler32(inflated) !== expectedChecksum) throw new Error('The checksum is wrong.')
  return inflated
}
