/** Worker jobs for eigenfaces and reconstruction. */
import { transfer } from 'comlink'
import { InputError } from '../../../src/core/index.ts'
import type { Picture } from '../../../src/image/index.ts'
import { dequantizeDirections } from '../../../src/linalg/index.ts'
import {
  computeCumulativeVariance,
  drawEigenfaces,
  drawMeanFace,
  getFaceSpace,
  type Model,
  projectOntoFaceSpace,
  reconstruct,
  type Reconstruction,
  train,
} from '../../../src/recognition/index.ts'
import { readCroppedFace } from '../data/decode.ts'
import { getLoadedModel, getOrCompute, reportProgress, requireFaces } from './context.ts'

export interface FaceSpaceImages {
  readonly mean: Picture
  readonly eigenfaces: readonly Picture[]
  /** The cumulative explained variance ratio of the first 0, 1, 2… components. */
  readonly cumulativeRatios: readonly number[]
}

export interface Basis {
  readonly mean: Float32Array
  /** The eigenfaces, one per row, in row-major order. */
  readonly directions: Float32Array
  readonly deviations: Float64Array
}

export interface ReconstructionSeries {
  readonly original: Picture
  /** Reconstructions from 0, 1, 2… components. */
  readonly steps: readonly Reconstruction[]
  readonly weights: Float64Array
}

/**
 * Returns the loaded model or an eigenfaces model. Visualization needs no thresholds, and `falseAccept: 1`
 * skips their calibration.
 */
function getFaceSpaceModel(): Model {
  const model =
    getLoadedModel() ??
    getOrCompute('space', () => {
      reportProgress('Finding the eigenfaces')
      return train(requireFaces(), { method: 'eigenfaces', falseAccept: 1 })
    })
  if (getFaceSpace(model).variances.length > 0) return model
  throw new InputError(
    'These pictures do not differ, so they have no eigenfaces. Load two or more different ones.',
  )
}

export function getFaceSpaceImages(count?: number): FaceSpaceImages {
  const model = getFaceSpaceModel()
  const cumulativeRatios = computeCumulativeVariance(getFaceSpace(model))
  return { mean: drawMeanFace(model), eigenfaces: drawEigenfaces(model, count), cumulativeRatios }
}

export function getFaceSpaceBasis(): Basis {
  const { mean, projection, variances } = getFaceSpace(getFaceSpaceModel())
  const directions = new Float32Array(dequantizeDirections(projection).data)
  return transfer({ mean: mean.slice(), directions, deviations: variances.map(Math.sqrt) }, [
    directions.buffer,
  ])
}

/**
 * Reconstructs a face at every component count, so that the slider only selects a result. `face` is an index
 * into the loaded faces, or a file.
 */
export async function reconstructFace(face: number | File): Promise<ReconstructionSeries> {
  const picture = typeof face === 'number' ? requireFaces()[face].picture : await readCroppedFace(face)
  const model = getFaceSpaceModel()
  const space = getFaceSpace(model)
  const counts = Array.from({ length: space.variances.length + 1 }, (_, count) => count)
  const { original, steps } = reconstruct(model, picture, counts)
  const { weights } = projectOntoFaceSpace(space, {
    data: original.data,
    rows: 1,
    cols: original.data.length,
  })
  return { original, steps, weights: weights.row(0) }
}
