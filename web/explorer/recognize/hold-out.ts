/** Splits off sample probes. A training image matches itself exactly, so it would demonstrate nothing. */
import { sampleEvenly } from '../../../src/linalg/index.ts'
import type { Identification, LabelledFace } from '../../../src/recognition/index.ts'

export type HeldOutKind = 'enrolled' | 'stranger'

/**
 * The minimum number of people, or of one person's images, at which one can be held out with two left for
 * training.
 */
const MIN_COUNT_TO_HOLD_OUT = 3
const MAX_EXAMPLES = 100

const groupByPerson = (faces: readonly LabelledFace[]): LabelledFace[][] => [
  ...Map.groupBy(faces, ({ label }) => label).values(),
]

/** Separates the last person as an impostor, if enough people remain. */
function splitPeople(faces: readonly LabelledFace[]): { people: LabelledFace[][]; stranger: LabelledFace[] } {
  const people = groupByPerson(faces)
  const stranger = people.length >= MIN_COUNT_TO_HOLD_OUT ? people.pop()! : []
  return { people, stranger }
}

const canHoldOutImage = (personFaces: readonly LabelledFace[]): boolean =>
  personFaces.length >= MIN_COUNT_TO_HOLD_OUT

/** The kinds of example that `faces` can supply. */
export function listHeldOutKinds(faces: readonly LabelledFace[]): HeldOutKind[] {
  const { people, stranger } = splitPeople(faces)
  const isAvailable = { enrolled: people.some(canHoldOutImage), stranger: stranger.length > 0 }
  return (['enrolled', 'stranger'] as const).filter((kind) => isAvailable[kind])
}

/** Orders one person's images by their distance from the median brightness, so that the darkest come late. */
function sortByTypicalBrightness(faces: readonly LabelledFace[]): LabelledFace[] {
  const levels = faces.map(
    ({ picture: { data } }) => data.reduce((sum, level) => sum + level, 0) / data.length,
  )
  const median = levels.toSorted((a, b) => a - b)[levels.length >> 1]
  return [...faces.keys()]
    .toSorted((a, b) => Math.abs(levels[a] - median) - Math.abs(levels[b] - median))
    .map((index) => faces[index])
}

/** Holds out the last person as an impostor, and a typical image of other people. */
export function splitHeldOut(
  faces: readonly LabelledFace[],
): Record<HeldOutKind | 'training', LabelledFace[]> {
  const { people, stranger } = splitPeople(faces)
  const enrolled = sampleEvenly(people.filter(canHoldOutImage), MAX_EXAMPLES).map(
    (personFaces) => sortByTypicalBrightness(personFaces)[0],
  )
  return {
    training: people.flat().filter((face) => !enrolled.includes(face)),
    enrolled,
    stranger: sortByTypicalBrightness(stranger).slice(0, MAX_EXAMPLES),
  }
}

export const isCorrectVerdict = (
  kind: HeldOutKind,
  face: LabelledFace,
  { verdict, label }: Identification,
): boolean => (kind === 'enrolled' ? label === face.label : verdict === 'unknown')

/** The index of the first example that has the more frequent outcome. */
export const findTypicalIndex = (outcomes: readonly boolean[]): number =>
  outcomes.indexOf(2 * outcomes.filter(Boolean).length >= outcomes.length)
