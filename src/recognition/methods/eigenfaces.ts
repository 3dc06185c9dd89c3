/**
 * Eigenfaces (Turk and Pentland, 1991).
 *
 * A face Γ is the vector of its pixels. The faces' mean is Ψ, and the eigenfaces u₁…uₖ are the leading
 * eigenvectors of their covariance: the directions in which faces differ most. A face's weights
 * ωᵢ = uᵢ·(Γ − Ψ) are its point in face space, and it belongs to whoever has the nearest point.
 */
import { type Dense, type Matrix, scaleColumns } from '../../linalg/index.ts'
import { fitPca } from '../../subspace/index.ts'
import { assertField, readArray } from '../model/field-readers.ts'
import {
  createFaceSpace,
  type FaceSpace,
  type PrincipalComponents,
  projectOntoFaceSpace,
  readFaceSpace,
} from './face-space.ts'
import type { FitSettings, Method, TrainingSet } from './method.ts'
import { checkDrop, createPixelPriors, createPixelSubsetFitter, PIXEL_METHOD_BASE } from './pixels.ts'

export interface EigenfacesParameters {
  readonly space: FaceSpace
  /** The multiplier of each weight that is not dropped: 1, or 1/σ for the Mahalanobis distance. */
  readonly factors: Float64Array
}

/** Each eigenface takes as much storage as an image, and later ones are mostly noise. */
const DEFAULT_COMPONENTS = 200

function fitEigenfaces(
  { vectors: faces }: TrainingSet<Dense>,
  { components = DEFAULT_COMPONENTS, variance, drop = 0, distance }: FitSettings,
): { principal: PrincipalComponents; factors: Float64Array } {
  const principal = fitPca(faces, variance === undefined ? { components: components + drop } : { variance })
  checkDrop(drop, principal.variances.length)
  const factors = principal.variances
    .slice(drop)
    .map((componentVariance) => (distance === 'mahalanobis' ? componentVariance ** -0.5 : 1))
  return { principal, factors }
}

const scaleWeights = (weights: Matrix, factors: Float64Array): Matrix =>
  scaleColumns(weights, weights.cols - factors.length, factors)

export const eigenfaces: Method<EigenfacesParameters> = {
  ...PIXEL_METHOD_BASE,
  options: ['components', 'variance', 'drop', 'lighting', 'distance'],
  varianceSetsComponents: true,
  getDefaultDistance: () => 'euclidean',
  calibrationPriors: createPixelPriors({ typical: 7.5, wideFitThreshold: 6, maxRateMargin: 1.5 }),

  fit(training, settings) {
    const { principal, factors } = fitEigenfaces(training, settings)
    return { space: createFaceSpace(principal), factors }
  },

  project({ space, factors }, faces) {
    const { weights, residuals } = projectOntoFaceSpace(space, faces)
    return { points: scaleWeights(weights, factors), residuals }
  },

  createSubsetFitter: (images) =>
    createPixelSubsetFitter(images, (training, settings) => {
      const { principal, factors } = fitEigenfaces(training, settings)
      return { principal, computePoints: (weights) => scaleWeights(weights, factors) }
    }),

  getShape: ({ factors }) => ({ components: factors.length, coordinates: factors.length }),

  read(fields, dimensions) {
    const space = readFaceSpace(fields, 'space', dimensions)
    const factors = readArray(fields, 'factors', Float64Array)
    assertField(factors.length <= space.variances.length, 'factors')
    return { space, factors }
  },
}
