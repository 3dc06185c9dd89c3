/** Face Mesh (Kartynnik et al., 2019) locates 468 points on a face, and scores whether a face is present. */
import { type Picture, type TensorFormat, warpToTensor } from '../../image/index.ts'
import {
  computeAngleDifference,
  computePointDistance,
  createRegionTransform,
  type Region,
} from '../region.ts'
import { type InferenceRuntime, runNetwork } from '../runtime.ts'
import { type FitMode, type LandmarkModel, type MeshFit, MIN_PRESENCE_LOGIT } from './landmark-model.ts'
import { computeMeshExtent, MESH_POINT_COUNT } from './mesh.ts'

const INPUT_FORMAT: TensorFormat = { width: 192, height: 192, range: [0, 1], outside: 'edge' }
/** The network expects the face to span two thirds of its input. */
const CROP_SCALE = 1.5
const MAX_RUNS = 3
/** The largest offset between the input region and the fitted face, as a fraction of the face size, that needs no refit. */
const TOLERANCE: Record<FitMode, number> = { fast: 0.08, accurate: 0.04 }
/** Below this presence logit, the points are too unreliable to initialize another run. */
const MIN_REFIT_LOGIT = -4

async function runFaceMesh(runtime: InferenceRuntime, image: Picture, region: Region): Promise<MeshFit> {
  const transform = createRegionTransform({ ...region, side: CROP_SCALE * region.side }, INPUT_FORMAT.width)
  const input = warpToTensor(image, transform, INPUT_FORMAT)
  const { points, flag } = await runNetwork(runtime, 'face-mesh', input, INPUT_FORMAT)
  const { a, b, x, y } = transform
  const scale = Math.hypot(a, b)
  const mesh = new Float32Array(3 * MESH_POINT_COUNT)
  for (let i = 0; i < mesh.length; i += 3) {
    mesh[i] = x + a * points[i] - b * points[i + 1]
    mesh[i + 1] = y + b * points[i] + a * points[i + 1]
    mesh[i + 2] = scale * points[i + 2]
  }
  return { mesh, presenceLogit: flag[0] }
}

/** The network is accurate only on a centered, upright face, so it is run again on its own estimate until that holds. */
export const createFaceMeshModel = (runtime: InferenceRuntime): LandmarkModel => ({
  async fit(image, region, mode) {
    let fit = await runFaceMesh(runtime, image, region)
    for (let runCount = 1; runCount < MAX_RUNS && fit.presenceLogit >= MIN_REFIT_LOGIT; runCount++) {
      const extent = computeMeshExtent(fit.mesh)
      const error = Math.max(
        computePointDistance(extent, region) / extent.side,
        Math.abs(Math.log(extent.side / region.side)) / 2,
        computeAngleDifference(extent.angle, region.angle) / 2,
      )
      if (error <= TOLERANCE[mode]) break
      const nextFit = await runFaceMesh(runtime, image, extent)
      // The iteration can diverge on a difficult face.
      if (nextFit.presenceLogit < Math.min(fit.presenceLogit, MIN_PRESENCE_LOGIT)) break
      fit = nextFit
      region = extent
    }
    return fit
  },
})
