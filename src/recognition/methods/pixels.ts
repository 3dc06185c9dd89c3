/** Code shared by Eigenfaces and Fisherfaces, the methods that work on grayscale pixels. */
import { InputError } from '../../core/index.ts'
import { extractThumbnailFeatures, LIGHTING_NORMALIZERS, THUMBNAIL_FEATURE_COUNT } from '../../image/index.ts'
import {
  computeSquaredLengths,
  createByteProjection,
  type Dense,
  type Matrix,
  multiply,
  projectBytes,
  sampleEvenly,
  scaleColumns,
  selectRows,
} from '../../linalg/index.ts'
import {
  computePrincipalScores,
  computeSpanCoordinates,
  estimateMean,
  fitPca,
  type PrincipalScores,
} from '../../subspace/index.ts'
import type { CalibrationPriors } from '../calibration/calibration.ts'
import { computeFaceResiduals, type FaceSpace, type PrincipalComponents } from './face-space.ts'
import type { FitSettings, Method, SubsetFitter, TrainingSet } from './method.ts'

type PixelMethodBase = Pick<
  Method<{ space: FaceSpace }>,
  'getFeatureCount' | 'extractFeatures' | 'getFaceSpace' | 'getDefaultMatchRule' | 'faceTest'
>

export const PIXEL_METHOD_BASE: PixelMethodBase = {
  getFeatureCount: ({ width, height }) => width * height,
  extractFeatures: (face, lighting) => LIGHTING_NORMALIZERS[lighting](face),
  getFaceSpace: ({ space }) => space,
  getDefaultMatchRule: () => 'nearest',
  faceTest: {
    extractEdges: (data, size) => extractThumbnailFeatures({ ...size, channels: 1, data }),
    edgeCount: THUMBNAIL_FEATURE_COUNT,
    minLimit: 0.69,
  },
}

/**
 * `typical` and `wideFitThreshold` are steepnesses under the Euclidean distance. The cosine distance is quadratic, and so half
 * as steep.
 */
export const createPixelPriors = ({
  typical,
  wideFitThreshold,
  maxRateMargin,
}: {
  typical: number
  wideFitThreshold: number
  maxRateMargin: number
}): CalibrationPriors => ({
  foldRange: [3, 10],
  getSteepnessPrior(distance) {
    const power = distance === 'cosine' ? 2 : 1
    return { min: 1, typical: typical / power, max: 14, wideFitThreshold: wideFitThreshold / power }
  },
  maxRateMargin,
  smallSpace: { people: 10, enrolledResidual: 0.5 },
})

/** A fitted face space, and the mapping from faces and their weights in it to projected vectors. */
interface PixelFit {
  readonly principal: PrincipalComponents
  computePoints(weights: Matrix, faces: Dense): Matrix
}

/**
 * Byte products are faster than double products, so the Gram basis must reduce the dimension by at least this
 * factor.
 */
const MIN_GRAM_REDUCTION = 3

/**
 * These methods depend only on dot products, so n images can be expressed in a Gram basis of n coordinates.
 */
export function createPixelSubsetFitter(
  images: Dense<Uint8Array>,
  fit: (training: TrainingSet<Dense>, settings: FitSettings) => PixelFit,
): SubsetFitter {
  const { rows, cols } = images
  const vectors: Dense =
    MIN_GRAM_REDUCTION * rows < cols ? computeSpanCoordinates(images, estimateMean(images)) : images
  const contrasts = computeSquaredLengths(images, new Uint8Array(cols)).fromOwnMean
  return (trainingIndices, labels, settings) => {
    const { principal, computePoints } = fit(
      { vectors: selectRows(vectors, trainingIndices), labels },
      settings,
    )
    return (indices, components = Infinity) => {
      const faces = selectRows(vectors, indices)
      const weights = projectOntoDirections(principal.components, faces, principal.mean)
      const points = computePoints(weights, faces)
      const subsetContrasts = indices.map((index) => contrasts[index])
      return {
        points: components < points.cols ? scaleColumns(points, 0, Array(components).fill(1)) : points,
        // A gallery's residuals are never read, and cost a pass over its images.
        get residuals(): Float64Array {
          const squaredDistances = computeSquaredDistancesTo(principal.mean, faces)
          return computeFaceResiduals(weights, squaredDistances, subsetContrasts, cols)
        },
      }
    }
  }
}

/** From this many rows on, quantizing the directions for integer arithmetic saves time. */
const MIN_ROWS_TO_QUANTIZE = 400

/** Centers each face on `mean` and projects it onto each row of `directions`. */
export function projectOntoDirections(directions: Matrix, faces: Dense, mean: Float64Array): Matrix {
  const { data, rows, cols } = faces
  return data instanceof Uint8Array && rows >= MIN_ROWS_TO_QUANTIZE
    ? projectBytes(createByteProjection(directions, mean), { data, rows, cols })
    : multiply({ matrix: faces, shift: mean }, { matrix: directions })
}

function computeSquaredDistancesTo(mean: Float64Array, { data, rows, cols }: Dense): Float64Array {
  const squares = new Float64Array(rows)
  for (let i = 0; i < rows; i++) {
    let sum = 0
    for (let j = 0; j < cols; j++) sum += (data[i * cols + j] - mean[j]) * (data[i * cols + j] - mean[j])
    squares[i] = sum
  }
  return squares
}

/** Enough images to estimate the leading components of a data set of any size. */
const MAX_PCA_SAMPLES = 1500

/**
 * PCA scores for LDA. Their cost is cubic in the number of images, so the components are fitted to a sample.
 */
export function computeSampledScores(faces: Dense, components: number): PrincipalScores {
  if (Math.min(faces.rows, faces.cols) <= MAX_PCA_SAMPLES)
    return computePrincipalScores(faces, { components })
  const sample = selectRows(faces, sampleEvenly([...Array(faces.rows).keys()], MAX_PCA_SAMPLES))
  const fitted = fitPca(sample, { components })
  const { mean, variances, totalVariance } = fitted
  const mapBack: PrincipalScores['mapBack'] = (directions) => ({
    directions: multiply({ matrix: directions }, { matrix: fitted.components, transposed: true }),
    mean,
  })
  return { scores: projectOntoDirections(fitted.components, faces, mean), variances, totalVariance, mapBack }
}

export function checkDrop(drop: number, available: number): void {
  if (drop > 0 && drop >= available) {
    throw new InputError(`Cannot drop ${drop} components: these faces give only ${available}. Drop fewer.`)
  }
}
