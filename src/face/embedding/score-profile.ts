/** The part of a network's profile that describes its cosine distances, for matching and calibration. */

/**
 * Lower tail of the distances from impostors to one person: a fraction `rate` of them is within `distance`.
 * The rate falls as distance to the power `steepness`, which grows by the fraction `bend` each time the rate
 * falls by a factor of e. With `bend` 0 this is a power law; 0.05 approximates a normal distribution's tail.
 */
export interface ImpostorDistribution {
  readonly distance: number
  readonly rate: number
  readonly steepness: number
  readonly bend: number
  /**
   * No threshold exceeds this. A larger one would accept few more genuine faces, and would admit the look-alikes of a
   * population that is more uniform than the measured one.
   */
  readonly maxDistance?: number
}

export interface ScoreProfile {
  /** Distances between single images of different people. */
  readonly impostorDistribution: ImpostorDistribution
  /** Log-logistic distribution of the distance from an image to the mean of three others of the same person. */
  readonly genuineDistribution: { readonly median: number; readonly steepness: number }
  /** Typical distance between two images of one person that were taken on different days. */
  readonly sessionDistance: number
  /** Fraction by which the mean of many images is nearer to impostors than one image is. */
  readonly averagingGain: number
  readonly cohort: {
    /** Exponent of cohort score normalization. 0 turns it off. */
    readonly strength: number
    /** Lowest factor. A sparse region may hold people whom the network separates poorly, so it gets little credit. */
    readonly minFactor: number
    /** Exponent of the factor in clustering, where the cohort includes unmerged faces of the same person. */
    readonly clusteringExponent: number
  }
  /** In clustering, the target probability that a cluster merges with another person's. It trades precision for recall. */
  readonly falseMergeRate: number
  /** For a gallery index, as multiples of `impostorDistribution.distance`: the prior, and the calibrated maximum. */
  readonly verificationScale: { readonly prior: number; readonly max: number }
  /** At a door, a match is ambiguous unless the second-best person's distance is at least this multiple of it. */
  readonly minRunnerUpRatio: number
}

/** The fields that are measured on a labeled data set. They set thresholds, and do not change any score. */
export type MeasuredProfile = Pick<
  ScoreProfile,
  'impostorDistribution' | 'genuineDistribution' | 'sessionDistance'
>
