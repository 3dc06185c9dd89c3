import type { Face } from '../face/index.ts'
import type { WorkflowOptions } from './options.ts'
import type { Photo } from './read-photo.ts'
import { dispatchPhoto } from './read-photos.ts'

/** Detects every face in `photo`, largest first. Coordinates refer to the image after EXIF rotation. */
export async function detect(
  photo: Photo,
  options: Pick<WorkflowOptions, 'search' | 'detector' | 'pool'> = {},
): Promise<Face[]> {
  const { faces } = await dispatchPhoto(
    photo,
    { search: options.search, detector: options.detector },
    options.pool,
  )
  return faces.map(({ picture: _aligned, ...face }) => face)
}
