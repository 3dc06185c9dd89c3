import { InputError } from '../../core/index.ts'
import {
  computePairwiseSquaredDistances,
  computeSquaredDistances,
  computeSquaredDistanceToRow,
  type Dense,
  normalizeRows,
} from '../../linalg/index.ts'

export const MATCH_RULES = ['nearest', 'k-nearest', 'mean'] as const

/**
 * Match by the nearest image, by a vote of the k nearest images, or by the nearest mean of a person's images.
 */
export type MatchRule = (typeof MATCH_RULES)[number]

export const DISTANCES = ['euclidean', 'cosine', 'mahalanobis'] as const

/**
 * The cosine distance is 1 − cos. The Mahalanobis distance is the Euclidean distance between vectors that the
 * method has whitened.
 */
export type Distance = (typeof DISTANCES)[number]

export interface Matching {
  readonly match: MatchRule
  /** The k of `k-nearest`. */
  readonly neighbours: number
}

export interface Candidate {
  readonly label: string
  /** Distance to the person's nearest image or, under the rule `mean`, to their mean. */
  readonly distance: number
}

/** The result of comparing one probe with the whole gallery. */
export interface SearchResult {
  /** The `count` best candidates, best first. */
  rank(count: number, neighbours: number): Candidate[]
  /** The distance to each of `people`. */
  getDistances(): Float32Array
}

/** From this many probes on, one matrix product is faster than one pass over the gallery per probe. */
const MIN_PROBES_FOR_MATRIX_PRODUCT = 32

/** The enrolled faces as labelled feature vectors, independent of the method that produced them. */
export class Gallery {
  /** One feature vector per image, as rows. */
  readonly points: Dense<Float32Array>
  /** One label per image. */
  readonly labels: readonly string[]
  /** Each label once, in order of first appearance. */
  readonly people: readonly string[]
  /** Number of images of each of `people`. */
  readonly counts: Uint32Array
  readonly #labelIndices: ReadonlyMap<string, number>
  /** For each image, its person's index in `people`. */
  readonly #personIndices: Uint32Array
  readonly #nearestSquares: Float32Array
  readonly #nearestRows: Uint32Array
  readonly #isCosine: boolean
  #imageVectors: Dense<Float32Array> | undefined
  #means: Dense<Float32Array> | undefined

  /** A `Float32Array` is used without copying, so the caller must not modify it afterwards. */
  constructor({ data, rows, cols }: Dense, labels: readonly string[], distance: Distance = 'euclidean') {
    if (rows !== labels.length || data.length !== rows * cols) {
      throw new InputError(
        `A gallery needs a label for each point, not ${labels.length} labels and ${data.length} values as ${rows}×${cols}.`,
      )
    }
    this.points = Object.freeze({
      data: data instanceof Float32Array ? data : new Float32Array(data),
      rows,
      cols,
    })
    this.labels = Object.freeze([...labels])
    this.people = Object.freeze([...new Set(labels)])
    const labelIndices = (this.#labelIndices = new Map(this.people.map((label, index) => [label, index])))
    this.#personIndices = Uint32Array.from(labels, (label) => labelIndices.get(label)!)
    this.counts = new Uint32Array(this.people.length)
    for (const person of this.#personIndices) this.counts[person]++
    this.#nearestSquares = new Float32Array(this.people.length)
    this.#nearestRows = new Uint32Array(this.people.length)
    this.#isCosine = distance === 'cosine'
    Object.freeze(this)
  }

  /** The index of `label` in `people`, or −1. */
  indexOf(label: string): number {
    return this.#labelIndices.get(label) ?? -1
  }

  /** The `count` best candidates for `probe`, best first. */
  rank(probe: ArrayLike<number>, { match, neighbours }: Matching, count: number): Candidate[] {
    return this.#searchOne(probe, match).rank(count, neighbours)
  }

  /** The distance from `probe` to each of `people`. */
  computeDistances(probe: ArrayLike<number>, match: MatchRule): Float32Array {
    return this.#searchOne(probe, match).getDistances()
  }

  /**
   * Searches for one probe per row. Each result holds one number per gallery image, so pass at most a few
   * hundred probes.
   */
  search({ data, rows, cols }: Dense, match: MatchRule): SearchResult[] {
    const probes = { data: new Float32Array(data), rows, cols }
    // Between unit vectors, the squared distance is twice the cosine distance, so one search serves both.
    if (this.#isCosine) normalizeRows(probes)
    if (this.people.length === 0)
      return Array.from({ length: rows }, () => ({ rank: () => [], getDistances: () => new Float32Array() }))
    const points = match === 'mean' ? this.means : this.#getImageVectors()
    const getProbe = (i: number): Float32Array => probes.data.subarray(i * cols, (i + 1) * cols)
    const squaresByProbe =
      rows >= MIN_PROBES_FOR_MATRIX_PRODUCT && cols === points.cols
        ? computePairwiseSquaredDistances(probes, points)
        : Array.from({ length: rows }, (_, i) => computeSquaredDistances(points, getProbe(i)))
    return squaresByProbe.map((squares, i) => {
      const getSquaresByPerson = (): Float32Array =>
        match === 'mean' ? squares : this.#findNearestPerPerson(squares)
      return {
        rank: (count, neighbours) => {
          let order = findSmallestIndices(getSquaresByPerson(), count)
          if (match === 'k-nearest') {
            const voters = findSmallestIndices(squares, neighbours).map((row) => this.#personIndices[row])
            order = [...new Set([...rankByVotes(voters), ...order])].slice(0, count)
          }
          // Recomputed directly, so that rounding does not depend on the batch size.
          return order.map((person) => {
            const row = match === 'mean' ? person : this.#nearestRows[person]
            return {
              label: this.people[person],
              distance: this.#toDistance(computeSquaredDistanceToRow(getProbe(i), points, row)),
            }
          })
        },
        getDistances: () => {
          const distances = getSquaresByPerson().slice()
          for (let person = 0; person < distances.length; person++)
            distances[person] = this.#toDistance(distances[person])
          return distances
        },
      }
    })
  }

  #searchOne(probe: ArrayLike<number>, match: MatchRule): SearchResult {
    return this.search({ data: probe as Float64Array, rows: 1, cols: probe.length }, match)[0]
  }

  #toDistance(square: number): number {
    return this.#isCosine ? square / 2 : Math.sqrt(square)
  }

  #getImageVectors(): Dense<Float32Array> {
    const { points } = this
    return (this.#imageVectors ??= this.#isCosine
      ? normalizeRows({ ...points, data: points.data.slice() })
      : points)
  }

  #findNearestPerPerson(squares: Float32Array): Float32Array {
    const personIndices = this.#personIndices
    const nearest = this.#nearestSquares.fill(Infinity)
    for (let i = 0; i < personIndices.length; i++) {
      if (!(squares[i] < nearest[personIndices[i]])) continue
      nearest[personIndices[i]] = squares[i]
      this.#nearestRows[personIndices[i]] = i
    }
    return nearest
  }

  /** Each person's mean vector, normalized to unit length under the cosine distance. */
  get means(): Dense<Float32Array> {
    if (this.#means) return this.#means
    const { data, cols } = this.points
    const rows = this.people.length
    const means = new Float32Array(rows * cols)
    this.#personIndices.forEach((person, row) => {
      const weight = 1 / this.counts[person]
      for (let j = 0; j < cols; j++) means[person * cols + j] += weight * data[row * cols + j]
    })
    this.#means = { data: means, rows, cols }
    return this.#isCosine ? normalizeRows(this.#means) : this.#means
  }
}

/**
 * Indices of the `count` smallest values, in ascending order of value. Insertion is fast because `count` is
 * small.
 */
export function findSmallestIndices(values: Float32Array, count: number): number[] {
  const best: number[] = []
  for (let i = 0; i < values.length; i++) {
    const value = values[i]
    if (best.length === count && value >= values[best[count - 1]]) continue
    let index = Math.min(best.length, count - 1)
    for (; index > 0 && value < values[best[index - 1]]; index--) best[index] = best[index - 1]
    best[index] = i
  }
  return best
}

/** The distinct values of `votes`, most frequent first. The earlier value wins a tie. */
export const rankByVotes = <T>(votes: readonly T[]): T[] =>
  [...Map.groupBy(votes, (vote) => vote)].toSorted((a, b) => b[1].length - a[1].length).map(([vote]) => vote)
