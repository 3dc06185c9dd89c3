/** Assesses whether a face image is good enough for recognition. */
import { type Picture, toGrayscale, warp } from '../image/index.ts'
import { getMeshPoint, type Pose, type Quality, type QualityProblem } from './face.ts'
import { type MeshFit, MIN_PRESENCE_LOGIT } from './landmarks/landmark-model.ts'
import { computeMeshExtent } from './landmarks/mesh.ts'
import { createRegionTransform } from './region.ts'

const MIN_FACE_SIZE = 48
const MIN_SHARPNESS = 0.09
/**
 * Exposure is measured at the extremes of the histogram, because the mean would classify dark skin as
 * underexposed.
 */
const MIN_HIGHLIGHT_LEVEL = 45
const MAX_OVEREXPOSED_FRACTION = 0.35
export const MAX_YAW = 35
const MAX_PITCH = 30
/**
 * Brows, outer eye corners, mouth corners and chin. A face is cut off if any of them is outside the image.
 */
const REQUIRED_MESH_INDICES = [105, 334, 33, 263, 61, 291, 199]
/** The inner face is resampled to this size, so that sharpness does not depend on the face size. */
const PATCH_SIDE = 48

function measurePatch(
  image: Picture,
  mesh: Float32Array,
): Record<'sharpness' | 'brightness' | 'highlight' | 'overexposedFraction', number> {
  const extent = computeMeshExtent(mesh)
  const transform = createRegionTransform({ ...extent, side: 0.6 * extent.side }, PATCH_SIDE)
  const { data } = toGrayscale(warp(image, transform, { width: PATCH_SIDE, height: PATCH_SIDE }))
  let [fineEnergy, coarseEnergy] = [0, 0]
  for (let y = 3; y < PATCH_SIDE - 3; y++) {
    for (let i = y * PATCH_SIDE + 3; i < (y + 1) * PATCH_SIDE - 3; i++) {
      fineEnergy +=
        (4 * data[i] - data[i - 1] - data[i + 1] - data[i - PATCH_SIDE] - data[i + PATCH_SIDE]) ** 2
      coarseEnergy +=
        (4 * data[i] - data[i - 3] - data[i + 3] - data[i - 3 * PATCH_SIDE] - data[i + 3 * PATCH_SIDE]) ** 2
    }
  }
  const levels = data.toSorted()
  return {
    // The ratio of the two Laplacians is 1 for white noise, and 1/9 for an image with no fine detail.
    sharpness: coarseEnergy && Math.max(0, Math.min(1, (9 * Math.sqrt(fineEnergy / coarseEnergy) - 1) / 8)),
    brightness: levels.reduce((sum, level) => sum + level, 0) / levels.length / 255,
    highlight: levels[Math.floor(0.95 * levels.length)],
    overexposedFraction: 1 - (levels.findLastIndex((level) => level < 245) + 1) / levels.length,
  }
}

export function assessQuality(
  image: Picture,
  { mesh, presenceLogit }: MeshFit,
  { yaw, pitch }: Pose,
): Quality {
  const size = computeMeshExtent(mesh).height
  const { sharpness, brightness, highlight, overexposedFraction } = measurePatch(image, mesh)
  const isCutOff = REQUIRED_MESH_INDICES.map((index) => getMeshPoint(mesh, [index])).some(
    ({ x, y }) => x < 0 || y < 0 || x > image.width || y > image.height,
  )
  const problems: QualityProblem[] = []
  const addProblem = (code: QualityProblem['code'], advice: string): number => problems.push({ code, advice })
  if (isCutOff) addProblem('cut-off', 'Part of the face is outside the picture.')
  if (size < MIN_FACE_SIZE) addProblem('too-small', 'The face is too small.')
  // A small face also has low sharpness, but the advice for blur would not apply.
  else if (sharpness < MIN_SHARPNESS) addProblem('blurred', 'The face is blurred.')
  if (highlight < MIN_HIGHLIGHT_LEVEL) addProblem('too-dark', 'The face is too dark.')
  if (overexposedFraction > MAX_OVEREXPOSED_FRACTION) addProblem('too-bright', 'The face is too bright.')
  if (Math.abs(yaw) > MAX_YAW) addProblem('turned', 'The head is turned aside.')
  else if (Math.abs(pitch) > MAX_PITCH)
    addProblem('turned', `The head is tipped ${pitch > 0 ? 'back' : 'forward'}.`)
  if (presenceLogit < MIN_PRESENCE_LOGIT) addProblem('unclear', 'The face is hard to make out.')
  return { size, sharpness, brightness, problems }
}
