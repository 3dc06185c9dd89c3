import { InputError } from '../core/index.ts'
import { MAX_TRAINING_VALUES, METHODS, resolveTrainOptions, type TrainOptions } from '../recognition/index.ts'
import { getMemoryLimitBytes } from './platform.ts'

/** Training holds each value at least twice: in its image, and in the matrix of feature vectors. */
const MIN_BYTES_PER_VALUE = 2

/**
 * Throws if `imageCount` faces of the requested size exceed the limit on training values, or cannot fit in this
 * process's memory. It needs no image, so it runs before any is decoded.
 */
export function checkTrainingSize(imageCount: number, options: TrainOptions): void {
  const { method, size } = resolveTrainOptions(options)
  if (!size) return
  const valueCount = imageCount * METHODS[method].getFeatureCount(size)
  const memoryBytes = getMemoryLimitBytes()
  if (valueCount <= Math.min(MAX_TRAINING_VALUES, memoryBytes / MIN_BYTES_PER_VALUE)) return
  const problem =
    valueCount > MAX_TRAINING_VALUES
      ? `are more than the limit of ${MAX_TRAINING_VALUES} values`
      : `need more than the ${Math.round(memoryBytes / 2 ** 20)} MiB of memory that this process may use`
  const advice = METHODS[method].size ? 'Use fewer pictures.' : 'Choose a smaller size.'
  throw new InputError(`${imageCount} faces of ${size.width}×${size.height} ${problem}. ${advice}`)
}
