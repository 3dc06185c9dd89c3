/** Recognizes an enrolled image by its feature vector, since a model stores neither images nor file names. */
import type { Dense } from '../../linalg/index.ts'
import type { Gallery } from './gallery.ts'

/** Relative squared distance up to which two vectors differ only by float32 rounding. */
const IDENTICAL_TOLERANCE = 1e-12
/** Relative squared distance that allows for another processor's rounding in decoding and inference. */
const SAME_IMAGE_TOLERANCE = 1e-3

type Vector = Dense['data']

const getRow = ({ data, cols }: Dense, row: number): Vector => data.subarray(row * cols, (row + 1) * cols)

/** The index of the first of `candidates` nearest to `vector`, or −1 if none is within `tolerance`. */
function findNearest(vector: Vector, candidates: readonly Vector[], tolerance: number): number {
  let limit = 0
  for (const value of vector) limit += tolerance * value * value
  let nearestIndex = -1
  candidates.forEach((candidate, index) => {
    let sum = 0
    for (let j = 0; j < vector.length && sum < limit; j++) sum += (vector[j] - candidate[j]) ** 2
    if (sum < limit) [nearestIndex, limit] = [index, sum]
  })
  return nearestIndex
}

/** The rows of `points` that repeat neither an enrolled image of their label nor an earlier row with that label. */
export function findNewImages(gallery: Gallery, points: Dense, labels: readonly string[]): number[] {
  const vectorsByLabel = new Map(labels.map((label): [string, Vector[]] => [label, []]))
  gallery.labels.forEach((label, row) => vectorsByLabel.get(label)?.push(getRow(gallery.points, row)))
  return labels.flatMap((label, row) => {
    const [vector, enrolled] = [getRow(points, row), vectorsByLabel.get(label)!]
    if (findNearest(vector, enrolled, IDENTICAL_TOLERANCE) >= 0) return []
    enrolled.push(vector)
    return [row]
  })
}

/** For each row of `points`, the gallery rows of `label` that hold that image: none, one, or several copies. */
export function findEnrolledImages(gallery: Gallery, points: Dense, label: string): number[][] {
  const rows = gallery.labels.flatMap((other, row) => (other === label ? [row] : []))
  const enrolled = rows.map((row) => getRow(gallery.points, row))
  return Array.from({ length: points.rows }, (_, pointIndex) => {
    const index = findNearest(getRow(points, pointIndex), enrolled, SAME_IMAGE_TOLERANCE)
    if (index < 0) return []
    return rows.filter((_row, i) => findNearest(enrolled[index], [enrolled[i]], IDENTICAL_TOLERANCE) === 0)
  })
}
