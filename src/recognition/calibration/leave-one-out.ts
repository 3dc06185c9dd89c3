/** Calibrates a model of embeddings, by matching each enrolled image against the rest of the gallery. */
import { groupIndicesByLabel, normalizeRows, sampleEvenly, selectRows } from '../../linalg/index.ts'
import {
  computeAveragingFactor,
  type EmbeddingMatcher,
  getEmbeddingMatcher,
} from '../matching/embedding-matcher.ts'
import type { Gallery } from '../matching/gallery.ts'
import type { CalibratedRule, Calibration, RuleCalibration } from './calibration.ts'
import {
  adaptImpostorDistribution,
  type EnrolledProbes,
  findDuplicatePairs,
  scoreImpostors,
} from './impostor-scores.ts'

const MAX_PROBES_PER_PERSON = 3
const MAX_PROBES = 2000
/** Limits the number of probes in a large gallery. */
const MAX_COMPARISONS = 3e7
/** A genuine score uses at most this many of the person's other images. */
const MAX_GENUINE_REFERENCES = 50
/** A gallery of at least `minRows` images is calibrated again only when it has grown by `growth`. */
const RECALIBRATION = { minRows: 200, growth: 0.1 }
/** The expected number of pairs of different people that `findSimilarLabels` reports for one gallery. */
const FALSE_DUPLICATE_COUNT = 0.1

const rowCountsByCalibration: WeakMap<Calibration, number> = new WeakMap()

function sampleProbes(gallery: Gallery, maxCount: number): EnrolledProbes & { rows: number[] } {
  const { labels, points } = gallery
  const rows = sampleEvenly(
    [...groupIndicesByLabel(labels).values()].flatMap((indices) =>
      sampleEvenly(indices, MAX_PROBES_PER_PERSON),
    ),
    Math.min(maxCount, Math.ceil(MAX_COMPARISONS / labels.length)),
  )
  return { rows, vectors: selectRows(points, rows), people: rows.map((row) => gallery.indexOf(labels[row])) }
}

/** The pairs of labels in `gallery` that seem to be one person, most similar first. */
export function findSimilarLabels(gallery: Gallery, descriptor: string): [string, string][] {
  const matcher = getEmbeddingMatcher(gallery, descriptor)
  const probes = sampleProbes(gallery, MAX_PROBES)
  const scores = [...scoreImpostors(matcher, probes, 'mean', 'identification')].flat()
  const trials = { personCount: gallery.people.length, comparisonCount: gallery.people.length - 1 }
  const pairs = findDuplicatePairs(
    matcher.profile.impostorDistribution,
    scores,
    trials,
    FALSE_DUPLICATE_COUNT / scores.length,
  )
  return [...pairs.values()].map(([a, b]) => [gallery.people[a], gallery.people[b]])
}

/** The calibration of `gallery` after images were added. Calibrating after each of many enrollments would take cubic time. */
export function updateCalibration(previous: Calibration, gallery: Gallery, descriptor: string): Calibration {
  const rowCount = rowCountsByCalibration.get(previous) ?? 0
  return rowCount >= RECALIBRATION.minRows && gallery.labels.length < (1 + RECALIBRATION.growth) * rowCount
    ? previous
    : calibrateLeaveOneOut(gallery, descriptor, previous.falseAccept)
}

export function calibrateLeaveOneOut(gallery: Gallery, descriptor: string, falseAccept: number): Calibration {
  const matcher = getEmbeddingMatcher(gallery, descriptor)
  const { labels, people } = gallery
  const rowsByPerson = [...groupIndicesByLabel(labels).values()]
  const probes = sampleProbes(gallery, falseAccept === 1 ? 0 : MAX_PROBES)
  const personCount = people.length < 2 ? 0 : new Set(probes.people).size

  const calibrateRule = (match: CalibratedRule): RuleCalibration => {
    const impostorScores = [...scoreImpostors(matcher, probes, match, 'identification')].flat()
    const genuineScores = probes.rows.flatMap((row, i) => {
      const otherRows = rowsByPerson[probes.people[i]].filter((other) => other !== row)
      if (otherRows.length === 0) return []
      const score = computeGenuineScore(matcher, row, sampleEvenly(otherRows, MAX_GENUINE_REFERENCES), match)
      return impostorScores[i][0]?.distance < score ? Infinity : score
    })
    const distribution = adaptImpostorDistribution(matcher.profile.impostorDistribution, impostorScores, {
      task: 'identification',
      personCount,
      // Under `mean`, a person is one chance of a false match however many images they have.
      comparisonCount: match === 'mean' ? people.length - 1 : labels.length * (1 - 1 / people.length),
    })
    return {
      trained: distribution,
      added: distribution,
      picturesEach: match === 'mean' ? Infinity : 1,
      genuine: Float32Array.from(genuineScores.filter(Number.isFinite)).toSorted(),
      tried: genuineScores.length,
    }
  }
  const calibration: Calibration = {
    falseAccept,
    faceLimit: Infinity,
    ownLimit: Infinity,
    strangers: personCount,
    nearest: calibrateRule('nearest'),
    mean: calibrateRule('mean'),
  }
  rowCountsByCalibration.set(calibration, labels.length)
  return calibration
}

/** The score of the gallery's image `row` against its own person, if they were enrolled from `otherRows` alone. */
function computeGenuineScore(
  { gallery, cohort, profile }: EmbeddingMatcher,
  row: number,
  otherRows: readonly number[],
  match: CalibratedRule,
): number {
  const [probe, ...references] = [row, ...otherRows].map((index) => selectRows(gallery.points, [index]).data)
  const computeCosine = (vector: Float32Array): number =>
    vector.reduce((sum, value, j) => sum + value * probe[j], 0)
  const cohortFactor = cohort.createFactorFunction(probe)(gallery.indexOf(gallery.labels[row]))
  if (match === 'nearest') return (1 - Math.max(...references.map(computeCosine))) * cohortFactor
  const data = references.reduce((sum, vector) => sum.map((value, j) => value + vector[j]))
  const mean = normalizeRows({ data, rows: 1, cols: data.length }).data
  return (1 - computeCosine(mean)) * computeAveragingFactor(profile, references.length) * cohortFactor
}
