/**
 * Cohort score normalization. Some embeddings are near everyone's: typical faces and blurred ones. Uncorrected, they
 * cause most false matches and force a strict threshold on all others. So a distance is scaled by the density of
 * the gallery around both of its ends.
 */
import type { ScoreProfile } from '../../face/index.ts'
import { computeSquaredDistances, type Dense, sampleEvenly, selectRows } from '../../linalg/index.ts'
import { findSmallestIndices } from './gallery.ts'

/** With fewer people than this, a density estimate is noise, and distances are left unchanged. */
const MIN_COHORT_SIZE = 150
const MAX_COHORT_SIZE = 1000
/** Fraction of the cohort that counts as a vector's neighborhood. */
const NEIGHBOR_FRACTION = 0.01
/** Number of people over whom the mean spacing is estimated. */
const SPACING_SAMPLE_SIZE = 200

/** The spacing of a vector is the mean log squared distance to its nearest neighbors in the cohort. */
export class Cohort {
  readonly #means: Dense<Float32Array>
  readonly #settings: ScoreProfile['cohort']
  /** The people in the cohort, as rows of `#means`, and their vectors. */
  readonly #members: number[]
  readonly #vectors: Dense<Float32Array>
  /** Each person's spacing, or 0 until it is first needed. */
  readonly #spacings: Float32Array
  readonly #meanSpacing: number = 0

  /** `means` has one unit vector per person. */
  constructor(means: Dense<Float32Array>, settings: ScoreProfile['cohort']) {
    this.#means = means
    this.#settings = settings
    this.#members =
      means.rows < MIN_COHORT_SIZE || settings.strength === 0
        ? []
        : sampleEvenly([...Array(means.rows).keys()], MAX_COHORT_SIZE)
    this.#vectors = selectRows(means, this.#members)
    this.#spacings = new Float32Array(means.rows)
    const sample = sampleEvenly(this.#members, SPACING_SAMPLE_SIZE)
    for (const person of sample) this.#meanSpacing += this.#getSpacing(person) / sample.length
  }

  /** Returns a function from a person to the factor for their distance to `probe`. The cohort omits `excludedPerson`. */
  createFactorFunction(probe: ArrayLike<number>, excludedPerson?: number): (person: number) => number {
    if (this.#members.length === 0) return () => 1
    const getProbeSpacing = this.#createSpacingFunction(probe, excludedPerson)
    return (person) => this.#toFactor(getProbeSpacing(person) + this.#getSpacing(person))
  }

  /** The factor for the distance between two vectors, neither of which is a row of `means`. */
  computeFactor(probe: ArrayLike<number>, reference: ArrayLike<number>): number {
    if (this.#members.length === 0) return 1
    return this.#toFactor(this.#createSpacingFunction(probe)(-1) + this.#createSpacingFunction(reference)(-1))
  }

  #toFactor(spacingSum: number): number {
    const { strength, minFactor } = this.#settings
    return Math.max(minFactor, Math.exp(strength * (2 * this.#meanSpacing - spacingSum)))
  }

  #getSpacing(person: number): number {
    const { data, cols } = this.#means
    return (this.#spacings[person] ||= this.#createSpacingFunction(
      data.subarray(person * cols, (person + 1) * cols),
    )(person))
  }

  /** Returns a function from a person to the spacing of `vector` in a cohort without them or `excludedPerson`. */
  #createSpacingFunction(vector: ArrayLike<number>, excludedPerson?: number): (person: number) => number {
    const members = this.#members
    const neighborCount = Math.round(NEIGHBOR_FRACTION * members.length)
    const squares = computeSquaredDistances(this.#vectors, vector)
    const nearest = findSmallestIndices(squares, neighborCount + 2).filter(
      (row) => members[row] !== excludedPerson,
    )
    return (person) => {
      const neighbors = nearest.filter((row) => members[row] !== person).slice(0, neighborCount)
      return neighbors.reduce((sum, row) => sum + Math.log(squares[row] + 1e-4), 0) / neighborCount
    }
  }
}
