import type { Dataset } from '../datasets/index.ts'
import { limitPixelCount, resize, type Size } from '../image/index.ts'
import {
  DEFAULT_FACE_PIXELS,
  type LabelledFace,
  type MethodName,
  resolveTrainOptions,
} from '../recognition/index.ts'
import { mapInOrder, openDataset } from './platform.ts'

export interface ReadFacesOptions {
  /**
   * Takes each label from the pattern's first capture group in the image's path. Applies when the data set is
   * given as a path.
   */
  readonly labelPattern?: RegExp
  /** Resizes every face to this size. By default, only large faces are downscaled. */
  readonly size?: Size
  /**
   * The method that will use the faces. If it has a fixed input size, they are resized directly to it, as in
   * `identify`.
   */
  readonly method?: MethodName
  readonly onProgress?: (done: number, total: number) => void
}

/**
 * Reads a data set of cropped faces as grayscale. Each is downscaled as it is decoded, which bounds memory.
 */
export async function readFaces(
  dataset: string | Dataset,
  { labelPattern, size: requestedSize, method, onProgress }: ReadFacesOptions = {},
): Promise<LabelledFace[]> {
  const size =
    method === undefined ? requestedSize : resolveTrainOptions({ method, size: requestedSize }).size
  const { samples } = typeof dataset === 'string' ? await openDataset(dataset, { labelPattern }) : dataset
  const faces: LabelledFace[] = []
  const decodedFaces = mapInOrder(samples, async (sample) => {
    const picture = await sample.read({ grey: true })
    const { name, label } = sample
    return { name, label, picture: resize(picture, size ?? limitPixelCount(picture, DEFAULT_FACE_PIXELS)) }
  })
  for await (const face of decodedFaces) {
    faces.push(face)
    onProgress?.(faces.length, samples.length)
  }
  return faces
}
