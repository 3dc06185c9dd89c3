import type { Picture } from '../../image/index.ts'

/** Coprime with the channel count, so that every channel is sampled. */
const BYTE_STRIDE = 7

/** FNV-1a over a sample of the pixels. Sensor noise changes it in every frame, and a file's metadata does not. */
export function computeFrameHash({ data }: Picture): number {
  let hash = 0x811c9dc5 | 0
  for (let i = 0; i < data.length; i += BYTE_STRIDE) hash = Math.imul(hash ^ data[i], 0x01000193)
  return hash
}
