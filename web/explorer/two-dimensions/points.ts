/** PCA and LDA of a few two-dimensional points in two classes. */
import { covariance, eigh, lda } from '../../../src/subspace.ts'

export type Vector = readonly [x: number, y: number]

export interface Point {
  /** The displayed number, which does not change when other points are removed. */
  readonly id: number
  readonly position: Vector
  readonly label: 'A' | 'B'
}

export interface Analysis {
  readonly mean: Vector
  readonly covariance: readonly number[][]
  readonly axes: readonly { readonly direction: Vector; readonly variance: number }[]
  /** LDA's unit direction and the midpoint of the class means, or the reason why there is none. */
  readonly discriminant: { readonly direction: Vector; readonly midpoint: Vector } | string
}

/** Both coordinates range from 0 to this value. */
export const MAX_COORDINATE = 4
export const MIN_POINTS = 2
export const MAX_POINTS = 60

/**
 * The standard worked example of PCA. The classes lie on either side of the first component, where LDA
 * differs most from PCA.
 */
export const TEN_POINTS: readonly Point[] = (
  [
    [2.5, 2.4, 'B'],
    [0.5, 0.7, 'A'],
    [2.2, 2.9, 'A'],
    [1.9, 2.2, 'A'],
    [3.1, 3, 'B'],
    [2.3, 2.7, 'A'],
    [2, 1.6, 'B'],
    [1, 1.1, 'A'],
    [1.5, 1.6, 'A'],
    [1.1, 0.9, 'B'],
  ] as const
).map(([x, y, label], i) => ({ id: i + 1, position: [x, y], label }))

const snapCoordinate = (value: number): number =>
  Math.round(100 * Math.min(MAX_COORDINATE, Math.max(0, value))) / 100

/**
 * Clamps a position to the plane and rounds it to two decimals, so that the results can be checked by hand.
 */
export const snapPosition = ([x, y]: Vector): Vector => [snapCoordinate(x), snapCoordinate(y)]

export const addScaled = (from: Vector, direction: Vector, scale: number): Vector => [
  from[0] + scale * direction[0],
  from[1] + scale * direction[1],
]

/** Returns the unoccupied position of a coarse grid that is nearest to the center. */
export function findFreePosition(points: readonly Point[]): Vector {
  const computeDistance = (a: Vector, b: Vector): number => Math.hypot(a[0] - b[0], a[1] - b[1])
  const center: Vector = [MAX_COORDINATE / 2, MAX_COORDINATE / 2]
  const grid = Array.from({ length: 81 }, (_, i) =>
    snapPosition([0.4 + 0.4 * (i % 9), 0.4 + 0.4 * Math.floor(i / 9)]),
  )
  const free = grid.filter((candidate) =>
    points.every(({ position }) => computeDistance(position, candidate) > 0.3),
  )
  return free.toSorted((a, b) => computeDistance(a, center) - computeDistance(b, center))[0] ?? center
}

function computeMean(rows: readonly Vector[]): Vector {
  return rows.reduce((sum, row) => addScaled(sum, row, 1 / rows.length), [0, 0])
}

function computeDiscriminant(points: readonly Point[]): Analysis['discriminant'] {
  const labels = points.map(({ label }) => label)
  if (new Set(labels).size < 2) return 'LDA needs two classes. Give a point the other class.'
  const rows = points.map(({ position }) => position)
  // Both axes have one unit. Scaling them would rotate the direction when a class has no scatter.
  const { directions, means } = lda(rows, labels, { shrinkage: 0, scale: false })
  if (directions.rows === 0) return 'The classes have the same mean, so LDA has no direction. Move a point.'
  const [x, y] = directions.row(0)
  return {
    direction: addScaled([0, 0], [x, y], 1 / Math.hypot(x, y)),
    midpoint: computeMean(means.toArray().map(([a, b]) => [a, b])),
  }
}

/** Runs on the main thread: it is fast, and a drag must not wait for training in the Worker. */
export function analyzePoints(points: readonly Point[]): Analysis {
  const rows = points.map(({ position }) => position)
  const covarianceMatrix = covariance(rows)
  const { values, vectors } = eigh(covarianceMatrix)
  return {
    mean: computeMean(rows),
    covariance: covarianceMatrix.toArray(),
    axes: [0, 1].map((k) => ({
      direction: [vectors.get(0, k), vectors.get(1, k)],
      variance: Math.max(0, values[k]),
    })),
    discriminant: computeDiscriminant(points),
  }
}
