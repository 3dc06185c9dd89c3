import type { Lighting, Picture, Size } from '../../image/index.ts'
import type { Dense, Matrix } from '../../linalg/index.ts'
import type { Fields } from '../../subspace/index.ts'
import type { CalibrationPriors } from '../calibration/calibration.ts'
import type { Distance, MatchRule } from '../matching/gallery.ts'
import type { FaceSpace } from './face-space.ts'

/** Options that affect fitting. Each method accepts a subset of them. */
export interface FitOptions {
  /** Number of components to keep. Fewer are kept when the data has a lower rank. */
  readonly components?: number
  /** Keep the fewest components that explain this fraction of the variance, above 0 and at most 1. */
  readonly variance?: number
  /** Number of leading principal components to discard. They often encode only lighting. */
  readonly drop?: number
  /** Shrinkage of the within-class scatter towards a multiple of the identity, from 0 to 1. */
  readonly shrinkage?: number
  /** Illumination normalization, applied before feature extraction. */
  readonly lighting?: Lighting
  readonly distance?: Distance
}

export type FitSettings = FitOptions & { readonly distance: Distance }

/** One feature vector per row, and a label for each. */
export interface TrainingSet<Vectors extends Dense = Dense<Uint8Array>> {
  readonly vectors: Vectors
  readonly labels: readonly string[]
}

export interface Projected {
  /** One vector in face space per row. */
  readonly points: Matrix
  /** Each vector's distance from face space, relative to its own contrast. */
  readonly residuals: Float64Array
}

/** Projects the vectors at `indices` onto the first `components` components, or onto all. */
export type Projector = (indices: readonly number[], components?: number) => Projected

/** Fits a method to the vectors at `indices` of one data set. `labels` is parallel to `indices`. */
export type SubsetFitter = (
  indices: readonly number[],
  labels: readonly string[],
  settings: FitSettings,
) => Projector

/** Each component reduces the dot product of two vectors by the product of their terms in its column. */
export interface ComponentRemoval {
  computeTerms(vectors: Dense<Uint8Array>): Matrix
  /** Number of leading terms that are not components and are always removed. */
  readonly fixedTermCount: number
  /** The byte value that represents zero. */
  readonly zero: number
}

/** Returns the edge orientation features of the feature vector at an index. */
export type EdgeReader = (index: number) => Float32Array

/** How a method's feature vectors are tested for being a face. */
export interface FaceTestSettings {
  /** Returns `edgeCount` edge orientation features for the feature vector of a face of `size`. */
  extractEdges(vector: Uint8Array, size: Size): Float32Array
  readonly edgeCount: number
  /** Lower bound on `Calibration.faceLimit`, which admits faces in lighting that the training set lacks. */
  readonly minLimit: number
}

/**
 * A recognition method: `face --extract features--> vector --project--> face space --match--> verdict`. Its
 * fitted parameters are plain data, which the model file stores as the field `learned`.
 */
export interface Method<Fitted extends object = object> {
  readonly options: readonly (keyof FitOptions)[]
  /** Whether `variance` only chooses the number of `components`, so that the two options give the same model. */
  readonly varianceSetsComponents?: boolean
  /** The input size that it requires, if any. */
  readonly size?: Size
  /** The default distance and match rule. */
  getDefaultDistance(options: FitOptions, personCount: number): Distance
  getDefaultMatchRule(imageCount: number, labelCount: number): MatchRule
  /** Present for methods that are fitted to the user's faces, and so are calibrated by cross-validation. */
  readonly calibrationPriors?: CalibrationPriors
  /** Present for methods that do not rely on a face detector. */
  readonly faceTest?: FaceTestSettings
  /** Returns an error message if the method cannot be fitted to images with these labels. */
  validateLabels?(labels: readonly string[]): string | undefined

  /** Length of the feature vector of a face of this size. */
  getFeatureCount(size: Size): number
  /**
   * Extracts the feature vector of a grayscale face of the model's size. Absent if the features are an
   * embedding.
   */
  extractFeatures?(face: Picture, lighting: Lighting): Uint8Array
  fit(training: TrainingSet, settings: FitSettings): Fitted
  project(fitted: Fitted, vectors: Dense<Uint8Array>): Projected
  /**
   * A faster `fit` and `project` for many subsets of one data set, whose fitted parameters need not be
   * stored.
   */
  createSubsetFitter?(vectors: Dense<Uint8Array>): SubsetFitter
  /** Present if components are subtracted from a vector, rather than being its coordinates in face space. */
  getComponentRemoval?(fitted: Fitted): ComponentRemoval

  /** Number of fitted components, and length of a projected vector. */
  getShape(fitted: Fitted): { components: number; coordinates: number }
  /** The fitted eigenfaces, for methods that work on pixels. */
  getFaceSpace?(fitted: Fitted): FaceSpace
  /** Reads and validates the fitted parameters from a model file. */
  read(fields: Fields, featureCount: number): Fitted
}
