/**
 * Input limits of the explorer. They are lower than the command's, because a page shares memory with the rest
 * of the browser.
 */
import { InputError } from '../../src/core/index.ts'

export const MAX_IMAGES = 20_000
export const MAX_TOTAL_PIXELS = 100e6
export const MAX_FILE_BYTES = 256e6

export const formatNumber = (value: number): string => value.toLocaleString('en')

export class TooLargeError extends InputError {
  constructor(problem: string) {
    super(`${problem}. Choose a part of it, or use the facespace command, which takes far more.`)
  }
}

export function checkDatasetSize(imageCount: number, pixelCount: number = 0): void {
  if (imageCount > MAX_IMAGES)
    throw new TooLargeError(
      `This set has more than the browser's limit of ${formatNumber(MAX_IMAGES)} pictures`,
    )
  if (pixelCount > MAX_TOTAL_PIXELS)
    throw new TooLargeError(
      `This set has more than the browser's limit of ${MAX_TOTAL_PIXELS / 1e6} million pixels`,
    )
}
