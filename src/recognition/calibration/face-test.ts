/**
 * Decides whether an image is a face, by comparing its edge orientations with the mean of the training faces'.
 * Eigenfaces cannot decide it: they reconstruct a smooth scene better than a face in deep shadow.
 */
import { type Dense, groupIndicesByLabel, sampleEvenly } from '../../linalg/index.ts'
import type { EdgeReader, FaceTestSettings, Projected } from '../methods/method.ts'
import { METHODS } from '../methods/registry.ts'
import type { Subset } from '../methods/subset.ts'
import type { FeatureSettings } from '../model/model.ts'
import { type Calibration, getQuantile } from './calibration.ts'

/** More training images than this barely change the mean. */
const MAX_SAMPLES = 128
/** The limit is `margin` times this quantile of the distances of held-out people. */
const HELD_OUT = { quantile: 0.98, margin: 1.08 }
const MAX_LIMIT = 0.79
/** With this many training images the mean is unreliable, so the method's `minLimit` rises to `MAX_LIMIT`. */
const MIN_RELIABLE_SAMPLES = 10
/** The limit for faces from photographs, which the detector has already confirmed. */
const DETECTED_FACE_LIMIT = 0.87
/** At least this fraction of the training images passes, however varied they are. */
const MIN_TRAINING_PASS_RATE = 0.95

export type FaceTest = Pick<Calibration, 'faceLimit' | 'meanEdges'>

/** The reader may be called only for a method that has a face test. */
export const createEdgeReader =
  (
    { method, size }: Pick<FeatureSettings, 'method' | 'size'>,
    { data, cols }: Dense<Uint8Array>,
  ): EdgeReader =>
  (index) =>
    METHODS[method].faceTest!.extractEdges(data.subarray(index * cols, (index + 1) * cols), size)

function computeCosineDistance(a: Float32Array, b: Float32Array): number {
  let [dot, aSquares, bSquares] = [0, 0, 0]
  for (let i = 0; i < a.length; i++) {
    dot += a[i] * b[i]
    aSquares += a[i] * a[i]
    bSquares += b[i] * b[i]
  }
  return dot === 0 ? 1 : Math.max(0, 1 - dot / Math.sqrt(aSquares * bSquares))
}

function sumVectors(vectors: readonly Float32Array[]): Float32Array {
  const sum = new Float32Array(vectors[0].length)
  for (const vector of vectors) for (let i = 0; i < sum.length; i++) sum[i] += vector[i]
  return sum
}

/** Fits the test to the training images. It needs no cross-validation, and ignores the false accept rate. */
export function calibrateFaceTest(
  { minLimit }: FaceTestSettings,
  { readEdges, indices, labels }: Subset,
  cropped: boolean,
): FaceTest {
  const rows = sampleEvenly([...indices.keys()], MAX_SAMPLES)
  const edges = rows.map((row) => readEdges(indices[row]))
  const sum = sumVectors(edges)
  const heldOutDistances = [...groupIndicesByLabel(rows.map((row) => labels[row])).values()].flatMap(
    (group) => {
      const personEdges = group.map((index) => edges[index])
      const otherPeopleSum = sumVectors(personEdges).map((value, i) => sum[i] - value)
      return personEdges.map((vector) => computeCosineDistance(vector, otherPeopleSum))
    },
  )
  const heldOutLimit =
    HELD_OUT.margin * getQuantile(Float64Array.from(heldOutDistances).toSorted(), HELD_OUT.quantile)
  const lowerBound = minLimit + ((MAX_LIMIT - minLimit) * MIN_RELIABLE_SAMPLES) / edges.length
  const meanEdges = sum.map((value) => value / edges.length)
  const trainingDistances = Float64Array.from(edges, (vector) =>
    computeCosineDistance(vector, meanEdges),
  ).toSorted()
  return {
    meanEdges,
    faceLimit: Math.max(
      cropped ? Math.min(MAX_LIMIT, Math.max(lowerBound, heldOutLimit)) : DETECTED_FACE_LIMIT,
      getQuantile(trainingDistances, MIN_TRAINING_PASS_RATE),
    ),
  }
}

/** Projected vectors, and the distance of each that is compared with `Calibration.faceLimit`. */
export interface TestedProjection extends Projected {
  readonly faceDistances: Float64Array
}

/** Adds the face distance of each row of `projected`. A calibration without `meanEdges` uses the residuals. */
export function applyFaceTest(
  { meanEdges }: FaceTest,
  projected: Projected,
  readEdges: EdgeReader,
): TestedProjection {
  const { residuals } = projected
  const faceDistances = meanEdges
    ? residuals.map((_, row) => computeCosineDistance(readEdges(row), meanEdges))
    : residuals
  return { ...projected, faceDistances }
}
