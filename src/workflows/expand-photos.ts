import type { SkippedFile } from '../datasets/index.ts'
import { findPictures } from './platform.ts'
import type { Photo } from './read-photo.ts'

/** Replaces each directory in `photos` by the images under it. `skipped` lists its other files. */
export async function expandPhotos(
  photos: Photo | readonly Photo[],
): Promise<{ photoList: Photo[]; skipped: SkippedFile[] }> {
  const skipped: SkippedFile[] = []
  const groups = await Array.fromAsync([photos].flat(), (photo) =>
    typeof photo === 'string' ? findPictures([photo], { onSkipped: (file) => skipped.push(file) }) : [photo],
  )
  return { photoList: groups.flat(), skipped }
}
