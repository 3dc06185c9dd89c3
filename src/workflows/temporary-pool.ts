/** In a browser bundle, the `browser` field of package.json replaces this file with temporary-pool.browser.ts. */
import { availableParallelism } from 'node:os'
import { PhotoPool } from './photo-pool.ts'

/** Starting a process costs as much as reading several photos. */
const MIN_PHOTOS_PER_PROCESS = 4

/** Returns a pool for `photoCount` photos, or undefined if the calling thread reads them sooner. */
export function createTemporaryPool(photoCount: number): PhotoPool | undefined {
  const usefulProcessCount = Math.floor(photoCount / MIN_PHOTOS_PER_PROCESS)
  if (usefulProcessCount < 2) return undefined
  return new PhotoPool({ size: Math.min(usefulProcessCount, availableParallelism()) })
}
