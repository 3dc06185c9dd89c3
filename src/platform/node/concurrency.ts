import { availableParallelism } from 'node:os'
import { pMapIterable } from 'p-map'
import type { Sample } from '../../datasets/index.ts'
import type { Picture, ReadImageOptions } from '../../image/index.ts'

/** Enough to keep the decoding threads busy while the main thread consumes results. */
const DEFAULT_CONCURRENCY = Math.min(16, 4 * availableParallelism())

/**
 * Maps `items` concurrently and yields the results in order. At most `concurrency` results are pending or
 * buffered, which bounds memory. An error is thrown after the results that precede it.
 */
export function mapInOrder<Item, Result>(
  items: Iterable<Item> | AsyncIterable<Item>,
  map: (item: Item, index: number) => Result | Promise<Result>,
  { concurrency = DEFAULT_CONCURRENCY }: { readonly concurrency?: number } = {},
): AsyncIterable<Result> {
  return pMapIterable(items, map, { concurrency }) as AsyncIterable<Result>
}

export interface ReadSamplesOptions extends ReadImageOptions {
  readonly onProgress?: (done: number, total: number) => void
}

/** Decodes the image of every sample concurrently, and returns them in order. */
export async function readSamples(
  samples: readonly Sample[],
  { onProgress, ...options }: ReadSamplesOptions = {},
): Promise<Picture[]> {
  const images: Picture[] = []
  for await (const image of mapInOrder(samples, (sample) => sample.read(options))) {
    images.push(image)
    onProgress?.(images.length, samples.length)
  }
  return images
}
