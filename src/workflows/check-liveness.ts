import { InputError } from '../core/index.ts'
import { checkFrames, type Liveness, type LivenessModel } from '../face/index.ts'
import type { Picture } from '../image/index.ts'
import { type DetectorOptions, getDetector } from './detect-faces.ts'
import { faceModels } from './face-models.ts'
import { listAvailableNetworks, requireNetwork } from './network-selection.ts'
import { loadNetworkList } from './platform.ts'
import { decodePhoto, type Photo } from './read-photo.ts'

const MAX_FRAME_COUNT = 1000

export const isLivenessInstalled = (): boolean => listAvailableNetworks('liveness').length > 0

/** Throws if the network is not installed. */
export const getLivenessModel = (): LivenessModel =>
  faceModels.livenessModels[requireNetwork('liveness', 'minifasnet')]

/** Whether a photo, or a list of consecutive camera frames, shows a live face and not a print held up to the camera. */
export async function checkLiveness(
  photoOrFrames: Photo | readonly Photo[],
  options: Pick<DetectorOptions, 'detector'> = {},
): Promise<Liveness> {
  const photos: readonly Photo[] = Array.isArray(photoOrFrames) ? photoOrFrames : [photoOrFrames]
  if (photos.length === 0 || photos.length > MAX_FRAME_COUNT)
    throw new InputError(`There are ${photos.length} frames. Give 1 to ${MAX_FRAME_COUNT}.`)
  async function* decodeFrames(): AsyncGenerator<Picture> {
    for (const photo of photos) yield await decodePhoto(photo)
  }
  await loadNetworkList()
  return checkFrames(getDetector(options.detector), getLivenessModel(), decodeFrames())
}
