/**
 * Gradient orientation features, with within-class whitening.
 *
 * LDA has two steps: whiten the within-class scatter, then keep only the directions between the class means.
 * This method omits the second, because the directions that it discards are those that reveal an impostor and
 * that separate people who are enrolled later.
 */
import {
  extractGradientFeatures,
  GRADIENT_INPUT_SIZE,
  GRADIENT_PART_LENGTHS,
  GRADIENT_ZERO_POINT,
} from '../../image/index.ts'
import {
  type ByteProjection,
  combineDirections,
  createByteProjection,
  type Dense,
  Matrix,
  multiply,
  projectBytes,
  scaleColumns,
  selectRows,
} from '../../linalg/index.ts'
import { computeSpanCoordinates } from '../../subspace/index.ts'
import { assertField, readArray, readProjection } from '../model/field-readers.ts'
import type { ComponentRemoval, Method, Projected } from './method.ts'
import { type FeatureLayout, fitNuisanceDirections } from './nuisance-directions.ts'

export interface GradientParameters {
  /**
   * Orthonormal nuisance directions. First come the two parts of the mean face, which span face space, and
   * then the principal components of the within-class scatter.
   */
  readonly common: ByteProjection
  /** The fraction of each direction that is removed. */
  readonly damping: Float64Array
}

const PART_COUNT = GRADIENT_PART_LENGTHS.length
const FEATURE_COUNT = GRADIENT_PART_LENGTHS[0] + GRADIENT_PART_LENGTHS[1]
const FEATURE_LAYOUT: FeatureLayout = { parts: GRADIENT_PART_LENGTHS, zero: GRADIENT_ZERO_POINT }

export const gradient: Method<GradientParameters> = {
  options: ['components', 'variance', 'shrinkage'],
  size: GRADIENT_INPUT_SIZE,
  getDefaultDistance: () => 'cosine',
  // With few labels, as for expressions, the nearest image is of the most similar person, whatever its label. The
  // nearest mean of whitened vectors is LDA's decision rule. With few images per label, a mean blurs the poses.
  getDefaultMatchRule: (imageCount, labelCount) =>
    imageCount / labelCount >= Math.min(30, Math.max(10, labelCount)) ? 'mean' : 'nearest',
  faceTest: {
    extractEdges: (vector) =>
      new Float32Array(vector.subarray(0, GRADIENT_PART_LENGTHS[0])).map(
        (value) => value - GRADIENT_ZERO_POINT,
      ),
    edgeCount: GRADIENT_PART_LENGTHS[0],
    minLimit: 0.73,
  },
  calibrationPriors: {
    foldRange: [6, 6],
    getSteepnessPrior: () => ({ min: 4, typical: 13.5, max: 60 }),
    maxRateMargin: 4.5,
    // With one person none of the mean face is removed, so all distances are smaller.
    getImpostorPrior: (personCount) => ({
      distance: personCount === 1 ? 0.21 : 0.4,
      rate: 0.01,
      steepness: personCount === 1 ? 10 : 16,
      bend: 0,
    }),
  },
  getFeatureCount: () => FEATURE_COUNT,
  extractFeatures: extractGradientFeatures,

  fit(training, settings) {
    const { directions, damping } = fitNuisanceDirections(training, FEATURE_LAYOUT, settings)
    return {
      common: createByteProjection(directions, new Float64Array(FEATURE_COUNT).fill(GRADIENT_ZERO_POINT)),
      damping,
    }
  },

  project({ common, damping }, vectors) {
    const coefficients = projectBytes(common, vectors)
    return subtractComponents(
      combineDirections(common, coefficients, damping),
      coefficients,
      vectors,
      GRADIENT_ZERO_POINT,
    )
  },

  createSubsetFitter(features) {
    const [basisVectors, layout] = reduceToGramBasis(features)
    const shift = new Float64Array(basisVectors.cols).fill(layout.zero)
    return (trainingIndices, labels, settings) => {
      const { directions, damping } = fitNuisanceDirections(
        { vectors: selectRows(basisVectors, trainingIndices), labels },
        layout,
        settings,
      )
      return (indices, components = Infinity) => {
        const vectors = selectRows(basisVectors, indices)
        const usedDirections =
          PART_COUNT + components < directions.rows ? directions.top(PART_COUNT + components) : directions
        const coefficients = multiply({ matrix: vectors, shift }, { matrix: usedDirections })
        const scale = damping.subarray(0, usedDirections.rows)
        const removed = multiply(
          { matrix: coefficients, scale },
          { matrix: usedDirections, transposed: true },
        )
        return subtractComponents(removed, coefficients, vectors, layout.zero)
      }
    }
  },

  getComponentRemoval({ common, damping }) {
    // Damping a direction by d leaves (1 − d)² of its term in a dot product.
    const factors = damping.map((fraction) => Math.sqrt(1 - (1 - fraction) ** 2))
    const computeTerms: ComponentRemoval['computeTerms'] = (vectors) =>
      scaleColumns(projectBytes(common, vectors), 0, factors)
    return { computeTerms, fixedTermCount: PART_COUNT, zero: GRADIENT_ZERO_POINT }
  },

  getShape: ({ damping }) => ({ components: damping.length - PART_COUNT, coordinates: FEATURE_COUNT }),

  read(fields) {
    const common = readProjection(fields, 'common', FEATURE_COUNT)
    assertField(common.scales.length >= PART_COUNT, 'common')
    return { common, damping: readArray(fields, 'damping', Float64Array, common.scales.length) }
  },
}

/** Overwrites each row of `removed` with its input vector minus that row. */
function subtractComponents(
  removed: Matrix,
  coefficients: Matrix,
  { data, rows, cols }: Dense,
  zero: number,
): Projected {
  const remainder = removed.data
  const residuals = new Float64Array(rows)
  for (let i = 0; i < rows; i++) {
    let squares = 1
    for (let j = i * cols; j < (i + 1) * cols; j++) {
      const entry = data[j] - zero
      squares += entry * entry
      remainder[j] = entry - remainder[j]
    }
    // 1 − cos of the angle to face space. A negated face is not a face, so only positive coefficients count.
    const projectedLength = Math.hypot(
      Math.max(0, coefficients.get(i, 0)),
      Math.max(0, coefficients.get(i, 1)),
    )
    residuals[i] = 1 - projectedLength / Math.sqrt(squares)
  }
  return { points: removed, residuals }
}

/** Only dot products within each part matter, so each part of n vectors can be expressed in n coordinates. */
function reduceToGramBasis(features: Dense<Uint8Array>): [Dense, FeatureLayout] {
  const { data, rows } = features
  if (rows > Math.min(...GRADIENT_PART_LENGTHS)) return [features, FEATURE_LAYOUT]
  const parts = GRADIENT_PART_LENGTHS.map((cols, part) => {
    const partData = new Uint8Array(rows * cols)
    for (let i = 0, offset = part * GRADIENT_PART_LENGTHS[0]; i < rows; i++, offset += FEATURE_COUNT)
      partData.set(data.subarray(offset, offset + cols), i * cols)
    return computeSpanCoordinates(
      { data: partData, rows, cols },
      new Float64Array(cols).fill(GRADIENT_ZERO_POINT),
    )
  })
  const concatenated = new Matrix(rows, parts[0].cols + parts[1].cols)
  for (let i = 0; i < rows; i++)
    parts.forEach((partData, part) => concatenated.row(i).set(partData.row(i), part * parts[0].cols))
  return [concatenated, { parts: parts.map(({ cols }) => cols), zero: 0 }]
}
