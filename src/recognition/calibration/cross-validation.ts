/**
 * Measures genuine and impostor distances by refitting a method with some people held out as impostors.
 * Distances among the images that a face space was fitted to would be optimistically biased.
 */
import { InputError } from '../../core/index.ts'
import { Matrix, sampleEvenly } from '../../linalg/index.ts'
import { PROBE_BATCH_SIZE } from '../identify.ts'
import { Gallery, type MatchRule } from '../matching/gallery.ts'
import type { FitSettings, Projector } from '../methods/method.ts'
import type { Subset } from '../methods/subset.ts'
import { CALIBRATED_RULES, type CalibratedRule } from './calibration.ts'

/** Per fold: the most probes of one impostor, and the most genuine probes in total. */
const MAX_IMAGES_PER_IMPOSTOR = 12
const MAX_GENUINE_PROBES = 300
/**
 * With more images than this, a fold is fitted to a sample of each person's images, but still enrolls them
 * all.
 */
const MAX_FIT_IMAGES = 1200
/** Beyond this many image comparisons, each impostor contributes only three probes. */
const MAX_COMPARISONS = 1e6

interface ObservedDistances {
  readonly trained: number[]
  readonly added: number[]
  readonly genuine: number[]
}

export class CrossValidation {
  readonly observed: Record<CalibratedRule, ObservedDistances> = {
    nearest: { trained: [], added: [], genuine: [] },
    mean: { trained: [], added: [], genuine: [] },
  }
  readonly residuals: number[] = []
  readonly pairCounts: { trained: number; added: number } = { trained: 0, added: 0 }
  impostorCount: number = 0
  genuineProbeCount: number = 0
  readonly #subset: Subset
  readonly #settings: FitSettings

  constructor(subset: Subset, settings: FitSettings) {
    this.#subset = subset
    this.#settings = settings
  }

  /** Each person is the list of their images' rows in the subset. */
  runFold(enrolled: readonly number[][], impostors: readonly number[][], foldIndex: number): void {
    const settings = this.#settings
    const probedPeople = enrolled
      .filter((person, i) => person.length >= 3 && (i + foldIndex) % 3 === 0)
      .slice(0, MAX_GENUINE_PROBES)
    const genuine = probedPeople.map(
      (person) => person[(7 * foldIndex + (person.length >> 1)) % person.length],
    )
    const heldOut = new Set(genuine)
    const kept = enrolled.map((person) => person.filter((index) => !heldOut.has(index)))
    const training = this.#selectSubset(kept.flat())
    const imagesPerPerson =
      training.indices.length > MAX_FIT_IMAGES
        ? Math.max(3, Math.floor(MAX_FIT_IMAGES / kept.length))
        : Infinity
    const project = this.#tryFit(
      this.#selectSubset(kept.flatMap((person) => sampleEvenly(person, imagesPerPerson))),
    )
    if (!project) return
    const impostorRows = impostors.flatMap((person) => sampleEvenly(person, MAX_IMAGES_PER_IMPOSTOR))
    const impostorProbes = this.#selectSubset(
      sampleEvenly(
        impostorRows,
        Math.max(3 * impostors.length, Math.ceil(MAX_COMPARISONS / training.indices.length)),
      ),
    )
    const genuineProbes = this.#selectSubset(genuine)
    const gallery = new Gallery(project(training.indices).points, training.labels, settings.distance)
    const { points, residuals } = project(impostorProbes.indices)
    const impostorGallery = new Gallery(points, impostorProbes.labels, settings.distance)
    const genuinePoints = project(genuineProbes.indices).points

    for (const match of CALIBRATED_RULES) {
      const { trained, added, genuine: matched } = this.observed[match]
      collectImpostorDistances(trained, gallery, match, points, impostorProbes.labels)
      collectImpostorDistances(added, impostorGallery, match, points, impostorProbes.labels)
      gallery.search(genuinePoints, match).forEach((search, i) => {
        const [best] = search.rank(1, 1)
        if (best.label === genuineProbes.labels[i]) matched.push(best.distance)
      })
    }
    this.residuals.push(...residuals)
    this.pairCounts.trained += (impostors.length * enrolled.length) / 2
    this.pairCounts.added += (impostors.length * (impostors.length - 1)) / 2
    this.impostorCount += impostors.length
    this.genuineProbeCount += genuine.length
  }

  /**
   * Holds out one image per person, up to `roundCount` times, and returns each one's distance to its own
   * person.
   */
  measureGenuineDistances(people: readonly number[][], roundCount: number): Record<CalibratedRule, number[]> {
    const distances = { nearest: [] as number[], mean: [] as number[] }
    const probeRows = people
      .filter((person) => person.length >= 3)
      .map((person) => sampleEvenly(person, roundCount))
    for (let round = 0; probeRows.some((rows) => round < rows.length); round++) {
      const heldOut = probeRows.flatMap((rows) => rows[round] ?? [])
      const [training, genuineProbes] = [
        this.#selectSubset(people.flat().filter((row) => !heldOut.includes(row))),
        this.#selectSubset(heldOut),
      ]
      const project = this.#tryFit(training)
      if (!project) break
      const gallery = new Gallery(project(training.indices).points, training.labels, this.#settings.distance)
      for (const match of CALIBRATED_RULES) {
        const searches = gallery.search(project(genuineProbes.indices).points, match)
        distances[match].push(
          ...searches.map((search, i) => search.getDistances()[gallery.indexOf(genuineProbes.labels[i])]),
        )
      }
    }
    return distances
  }

  #tryFit({ indices, labels }: Pick<Subset, 'indices' | 'labels'>): Projector | undefined {
    try {
      return this.#subset.fitSubset(indices, labels, this.#settings)
    } catch (error) {
      // Options that are valid for the whole data set, such as `drop`, may be invalid for a subset.
      if (error instanceof InputError) return undefined
      throw error
    }
  }

  #selectSubset(rows: readonly number[]): Pick<Subset, 'indices' | 'labels'> {
    const { indices, labels } = this.#subset
    return { indices: rows.map((row) => indices[row]), labels: rows.map((row) => labels[row]) }
  }
}

/** Appends to `output` the distance from each of `points` to each person other than its own. */
function collectImpostorDistances(
  output: number[],
  gallery: Gallery,
  match: MatchRule,
  points: Matrix,
  labels: readonly string[],
): void {
  for (let start = 0; start < points.rows; start += PROBE_BATCH_SIZE) {
    const data = points.data.subarray(start * points.cols, (start + PROBE_BATCH_SIZE) * points.cols)
    const batch = new Matrix(Math.min(PROBE_BATCH_SIZE, points.rows - start), points.cols, data)
    gallery.search(batch, match).forEach((search, i) => {
      const ownIndex = gallery.indexOf(labels[start + i])
      search.getDistances().forEach((distance, person) => person === ownIndex || output.push(distance))
    })
  }
}
