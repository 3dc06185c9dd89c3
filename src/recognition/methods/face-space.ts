import {
  type ByteProjection,
  computeSquaredLengths,
  computeSquaredRowNorms,
  createByteProjection,
  type Dense,
  type Matrix,
  projectBytes,
} from '../../linalg/index.ts'
import type { Fields } from '../../subspace/index.ts'
import { assertField, readArray, readGroup, readNumber, readProjection } from '../model/field-readers.ts'

/**
 * A mean face and eigenfaces as a model stores them: in 16 bits, a quarter of the size of doubles and faster
 * to apply.
 */
export interface FaceSpace {
  readonly mean: Float32Array
  readonly projection: ByteProjection
  /** Variance of the training faces along each eigenface, and in total. */
  readonly variances: Float64Array
  readonly totalVariance: number
}

/** A face space in double precision, as PCA returns it. */
export interface PrincipalComponents {
  readonly mean: Float64Array
  readonly components: Matrix
  readonly variances: Float64Array
  readonly totalVariance: number
}

export function createFaceSpace(fit: PrincipalComponents): FaceSpace {
  const { mean, components, variances, totalVariance } = fit
  return {
    mean: new Float32Array(mean),
    projection: createByteProjection(components, mean),
    variances,
    totalVariance,
  }
}

export function readFaceSpace(fields: Fields, name: string, dimensions: number): FaceSpace {
  const group = readGroup(fields, name)
  const projection = readProjection(group, 'projection', dimensions)
  const variances = readArray(group, 'variances', Float64Array, projection.scales.length)
  const totalVariance = readNumber(group, 'totalVariance')
  assertField(
    variances.every((variance) => variance >= 0 && totalVariance > 0),
    'variances',
  )
  return {
    mean: readArray(group, 'mean', Float32Array, dimensions),
    projection,
    variances,
    totalVariance,
  }
}

/**
 * Each face's distance from face space, relative to its contrast (the sum of squares of its pixels about
 * their mean). Without that scaling a blank image would pass as a face, since it has little that the
 * eigenfaces cannot explain.
 */
export function computeFaceResiduals(
  weights: Matrix,
  squaredDistancesToMean: Float64Array,
  contrasts: ArrayLike<number>,
  pixelCount: number,
): Float64Array {
  // Adds one gray level of contrast per pixel, so that a blank image has a finite residual.
  return computeSquaredRowNorms(weights).map((explained, i) =>
    Math.sqrt(Math.max(0, squaredDistancesToMean[i] - explained) / (contrasts[i] + pixelCount)),
  )
}

export function projectOntoFaceSpace(
  { projection }: FaceSpace,
  faces: Dense<Uint8Array>,
): { weights: Matrix; residuals: Float64Array } {
  const weights = projectBytes(projection, faces)
  const { fromOrigin, fromOwnMean } = computeSquaredLengths(faces, projection.origin)
  return { weights, residuals: computeFaceResiduals(weights, fromOrigin, fromOwnMean, faces.cols) }
}

/** Fraction of the training variance explained by the first 0, 1, 2… components. */
export function computeCumulativeVariance({ variances, totalVariance }: FaceSpace): number[] {
  // With no variance, the mean alone explains the faces.
  const fractions = [totalVariance > 0 ? 0 : 1]
  variances.forEach((variance, i) => fractions.push(Math.min(1, fractions[i] + variance / totalVariance)))
  return fractions
}
