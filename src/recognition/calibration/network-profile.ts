/** Measures an embedding network's distributions of distances on labeled faces. */
import { InputError } from '../../core/index.ts'
import {
  dequantizeEmbeddings,
  type EmbeddingSource,
  type ImpostorDistribution,
  type MeasuredProfile,
  requireEmbedding,
  stackEmbeddings,
} from '../../face/index.ts'
import {
  computeSquaredDistances,
  type Dense,
  groupIndicesByLabel,
  normalizeRows,
  sampleEvenly,
  selectRows,
} from '../../linalg/index.ts'
import { getQuantile } from './calibration.ts'

const MIN_PEOPLE = 50
const MAX_PEOPLE = 2000
const MAX_IMAGES_PER_PERSON = 4
const MIN_GENUINE_PAIRS = 10
/** The tail is fitted between the rate `UPPER_RATE` and the rate that `MIN_TAIL_PAIRS` pairs of people support. */
const UPPER_RATE = 0.1
const MIN_TAIL_PAIRS = 12
const MIN_RATE = 1e-4
/** The steepness is reduced by this factor, because the tail is extrapolated to rates that were not observed. */
const EXTRAPOLATION_MARGIN = 0.9

const computeCosineDistances = (points: Dense<Float32Array>, vector: ArrayLike<number>): Float32Array =>
  computeSquaredDistances(points, vector).map((square) => square / 2)

/** Uses one image per person. Fitting quantiles keeps a few wrong labels from moving the result. */
function fitImpostorTail({ data, rows, cols }: Dense<Float32Array>): ImpostorDistribution {
  const distances = new Float32Array((rows * (rows - 1)) / 2)
  for (let row = 1; row < rows; row++) {
    const earlier = { data: data.subarray(0, row * cols), rows: row, cols }
    distances.set(
      computeCosineDistances(earlier, data.subarray(row * cols, (row + 1) * cols)),
      (row * (row - 1)) / 2,
    )
  }
  distances.sort()
  const rate = Math.max(MIN_RATE, MIN_TAIL_PAIRS / distances.length)
  const upperRate = Math.min(UPPER_RATE, 100 * rate)
  const [distance, upperDistance] = [getQuantile(distances, rate), getQuantile(distances, upperRate)]
  const steepness = (EXTRAPOLATION_MARGIN * Math.log(upperRate / rate)) / Math.log(upperDistance / distance)
  return { distance, rate, steepness, bend: 0 }
}

/** The distances from the first of a person's `images` to the second, and to the mean of all the others. */
function measureGenuine({ data, rows, cols }: Dense<Float32Array>): Float32Array {
  const references = new Float32Array(2 * cols)
  references.set(data.subarray(cols, 2 * cols))
  for (let i = cols; i < rows * cols; i++) references[cols + (i % cols)] += data[i]
  return computeCosineDistances(normalizeRows({ data: references, rows: 2, cols }), data.subarray(0, cols))
}

export function measureProfile(
  faces: readonly (EmbeddingSource & { readonly label: string })[],
): MeasuredProfile {
  const people = sampleEvenly([...groupIndicesByLabel(faces.map(({ label }) => label)).values()], MAX_PEOPLE)
  const repeated = people.filter((rows) => rows.length > 1)
  if (people.length < MIN_PEOPLE || repeated.length < MIN_GENUINE_PAIRS) {
    throw new InputError(
      `The data set has ${people.length} people, ${repeated.length} of them with several photos. ` +
        `Calibration needs at least ${MIN_PEOPLE} people, ${MIN_GENUINE_PAIRS} of them with several photos.`,
    )
  }
  const points = dequantizeEmbeddings(stackEmbeddings(faces, requireEmbedding(faces[0]).descriptor))
  const impostorDistribution = fitImpostorTail(
    selectRows(
      points,
      people.map(([row]) => row),
    ),
  )
  const genuine = repeated.map((rows) =>
    measureGenuine(selectRows(points, rows.slice(0, MAX_IMAGES_PER_PERSON))),
  )
  const [toImage, toMean] = [0, 1].map((i) => Float32Array.from(genuine, (pair) => pair[i]).toSorted())
  // In a log-logistic distribution, the odds at the 0.9 quantile are 9 times those at the median.
  const median = getQuantile(toMean, 0.5)
  const genuineDistribution = { median, steepness: Math.log(9) / Math.log(getQuantile(toMean, 0.9) / median) }
  if (
    ![impostorDistribution.steepness, genuineDistribution.steepness].every(
      (value) => value > 0 && value < Infinity,
    )
  )
    throw new InputError(
      'Many of the embeddings are identical. Check the network, and remove copies of photos.',
    )
  return { impostorDistribution, genuineDistribution, sessionDistance: getQuantile(toImage, 0.5) }
}
