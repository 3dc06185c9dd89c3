/**
 * Fisherfaces (Belhumeur, Hespanha and Kriegman, 1997).
 *
 * Eigenfaces keep the directions of greatest variance, even if it comes from lighting. Fisherfaces maximize
 * between-class scatter relative to within-class scatter: PCA first, then LDA on the scores. The textbook
 * keeps N − C components, just few enough for the within-class scatter to be invertible, and so gives most
 * weight to its smallest and noisiest directions. Shrinking that scatter needs no such truncation.
 */
import {
  type ByteProjection,
  createByteProjection,
  type Dense,
  Matrix,
  normalizeRows,
  normalizeRowSigns,
  projectBytes,
} from '../../linalg/index.ts'
import { computePrincipalScores, lda } from '../../subspace/index.ts'
import { readProjection } from '../model/field-readers.ts'
import {
  createFaceSpace,
  type FaceSpace,
  type PrincipalComponents,
  projectOntoFaceSpace,
  readFaceSpace,
} from './face-space.ts'
import type { FitSettings, Method, TrainingSet } from './method.ts'
import {
  checkDrop,
  computeSampledScores,
  createPixelPriors,
  createPixelSubsetFitter,
  PIXEL_METHOD_BASE,
  projectOntoDirections,
} from './pixels.ts'

export interface FisherfacesParameters {
  /** The leading eigenfaces, which give the residual. */
  readonly space: FaceSpace
  readonly fisherfaces: ByteProjection
}

const FACE_SPACE_COMPONENTS = 50
/** With shrinkage, more components cost time and do not change the result. */
const MAX_PCA_COMPONENTS = 600

function fitFisherfaces(
  { vectors: faces, labels }: TrainingSet<Dense>,
  { components, variance, drop = 0, shrinkage, distance }: FitSettings,
): { principal: PrincipalComponents; directions: Matrix } {
  const personCount = new Set(labels).size
  const { scores, variances, totalVariance, mapBack } = variance
    ? computePrincipalScores(faces, { variance })
    : shrinkage === 0
      ? computePrincipalScores(faces, { components: faces.rows - personCount })
      : computeSampledScores(faces, MAX_PCA_COMPONENTS)
  checkDrop(drop, scores.cols)
  for (let i = 0; i < scores.rows; i++) scores.row(i).fill(0, 0, drop)
  const discriminants =
    scores.cols > 0 && personCount > 1
      ? lda(scores, labels, { components, shrinkage, scale: false }).directions
      : new Matrix(0, 0)
  if (distance === 'euclidean') normalizeRows(discriminants)

  // One pass over the pixels gives both the first eigenfaces and the Fisherfaces.
  const eigenfaceCount = Math.min(FACE_SPACE_COMPONENTS, scores.cols)
  const coefficients = new Matrix(eigenfaceCount + discriminants.rows, scores.cols)
  for (let k = 0; k < eigenfaceCount; k++) coefficients.row(k)[k] = 1
  coefficients.data.set(discriminants.data, eigenfaceCount * scores.cols)
  const { directions, mean } = mapBack(coefficients)
  normalizeRowSigns(directions)
  return {
    principal: {
      mean,
      components: directions.top(eigenfaceCount),
      variances: variances.slice(0, eigenfaceCount),
      totalVariance,
    },
    directions: new Matrix(
      discriminants.rows,
      faces.cols,
      directions.data.subarray(eigenfaceCount * faces.cols),
    ),
  }
}

export const fisherfaces: Method<FisherfacesParameters> = {
  ...PIXEL_METHOD_BASE,
  options: ['components', 'variance', 'drop', 'shrinkage', 'lighting', 'distance'],
  // The cosine distance is uninformative in the few dimensions that under five people give.
  getDefaultDistance: ({ shrinkage }, personCount) =>
    shrinkage === 0 || personCount < 5 ? 'euclidean' : 'cosine',
  calibrationPriors: createPixelPriors({ typical: 5, wideFitThreshold: 0, maxRateMargin: 4.5 }),

  validateLabels(labels) {
    const personCount = new Set(labels).size
    const advice = 'Add some, or use the method gradient.'
    if (personCount < 2) return `Fisherfaces learn how people differ, and there is only one person. ${advice}`
    if (personCount < labels.length) return undefined
    return `Fisherfaces learn how a person's pictures vary, and nobody has a second picture. ${advice}`
  },

  fit(training, settings) {
    const { principal, directions } = fitFisherfaces(training, settings)
    return {
      space: createFaceSpace(principal),
      fisherfaces: createByteProjection(directions, principal.mean),
    }
  },

  project: ({ space, fisherfaces }, faces) => ({
    points: projectBytes(fisherfaces, faces),
    residuals: projectOntoFaceSpace(space, faces).residuals,
  }),

  createSubsetFitter: (images) =>
    createPixelSubsetFitter(images, (training, settings) => {
      const { principal, directions } = fitFisherfaces(training, settings)
      return {
        principal,
        computePoints: (_, faces) => projectOntoDirections(directions, faces, principal.mean),
      }
    }),

  getShape: ({ fisherfaces: { scales } }) => ({ components: scales.length, coordinates: scales.length }),

  read: (fields, dimensions) => ({
    space: readFaceSpace(fields, 'space', dimensions),
    fisherfaces: readProjection(fields, 'fisherfaces', dimensions),
  }),
}
