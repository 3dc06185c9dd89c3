import type { LockController } from '../devices/locks/index.ts'
import type { FrameReader } from './frame-reader.ts'
import type { GalleryCache } from './gallery-cache.ts'

/**
 * Dependencies of enrollment and attempts besides the site. A server creates one set, and awaits
 * `galleries.getCurrent()` at startup.
 */
export interface Services {
  /** `createFrameReader(new PhotoPool())` */
  readonly frames: FrameReader
  readonly locks: Pick<LockController, 'unlock' | 'publishEvent' | 'test'>
  /** `new GalleryCache(site)` */
  readonly galleries: GalleryCache
  /** Called with errors that caused a denial, for the server's log. */
  readonly onError?: (error: unknown) => void
}
