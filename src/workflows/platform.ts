/**
 * What the portable workflows need from Node.js. In a browser bundle, the `browser` field of package.json replaces this
 * file with platform.browser.ts.
 */
import { totalmem } from 'node:os'
import type { Picture, ReadImageOptions } from '../image/index.ts'
import { getModelsDirectory, parseMatRowName, readMatRow, readPicture } from '../platform/node/index.ts'

export {
  encodeThumbnail,
  findPictures,
  isNetworkAvailable,
  mapInOrder,
  nodeRuntime as runtime,
  openDataset,
  readMeasuredProfile,
  readOnnxFile,
} from '../platform/node/index.ts'

export const PHOTO_KINDS: string =
  "a path, a file's bytes as a Buffer, Uint8Array, ArrayBuffer or Blob, or a picture as readPicture returns it"

/** Resolves to undefined if `source` is not a kind of photo that needs decoding. */
export async function decodeImage(source: unknown, options?: ReadImageOptions): Promise<Picture | undefined> {
  const matRow = typeof source === 'string' && parseMatRowName(source)
  if (matRow) return readMatRow(matRow)
  if (typeof source === 'string' || source instanceof Uint8Array) return readPicture(source, options)
  if (source instanceof ArrayBuffer) return readPicture(new Uint8Array(source), options)
  return source instanceof Blob ? readPicture(await source.bytes(), options) : undefined
}

/** Must resolve before `isNetworkAvailable` is called in a browser. Node.js reads the directory on each call. */
export const loadNetworkList = async (): Promise<void> => {}

export const formatMissingNetworkMessage = (name: string): string =>
  `The network ${name} is not installed in ${getModelsDirectory()}. Install it with: facespace models install ${name}`

export const getMemoryLimitBytes = (): number => Math.min(totalmem(), process.constrainedMemory() || Infinity)
