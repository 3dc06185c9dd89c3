/**
 * Assigns images to training and test sets. A plan is fixed before any method runs, so all methods are
 * compared on the same splits.
 */
import { checkCount, createSeededRandom, InputError, normalizeLabel } from '../core/index.ts'
import { checkFaces, type LabelledFace, type MethodName } from '../recognition/index.ts'
import { type Groupable, type Split, splitFirst, splitFolds, splitLeaveOneOut, toShuffled } from './splits.ts'

export interface EvaluatedFace extends LabelledFace, Groupable {
  /**
   * The methods for which no face was detected in the image. They never train on it, and it counts as wrong
   * when tested.
   */
  readonly missedBy?: readonly MethodName[]
}

/** At most one of `test`, `indices`, `first`, `folds` and `leaveOneOut`. The default is five folds. */
export interface Protocol<Test = readonly EvaluatedFace[], Indices = readonly Split<number>[]> {
  readonly test?: Test
  /** Predefined splits, as zero-based indices into the faces. */
  readonly indices?: Indices
  readonly first?: number
  readonly folds?: number
  readonly leaveOneOut?: boolean
  /** Number of people to hold out of training as impostors, or their fraction if below 1. */
  readonly strangers?: number
  /** Number of times that the impostors are sampled, 5 by default. */
  readonly splits?: number
  readonly seed?: number
}

/** One model's training and test sets, as indices into the plan's faces. */
export interface Round {
  training(): number[]
  readonly test: readonly number[]
  readonly strangers: readonly number[]
}

export interface Plan {
  readonly description: string
  /** The faces of a separate test set, if there is one, and then the others. */
  readonly faces: readonly EvaluatedFace[]
  /** Number of faces in the separate test set. */
  readonly separate: number
  /** Null if the plan is deterministic. */
  readonly seed: number | null
  readonly leaveOneOut: boolean
  readonly rounds: readonly Round[]
  /** The rounds for the component curve, which refits: without impostors, and with few folds. */
  readonly sweep: { readonly description: string; readonly rounds: readonly Round[] }
  /**
   * Whether to calibrate by default. That costs several more fits per round, too many for leave-one-out or
   * many `indices`.
   */
  readonly calibrate: boolean
}

type IndexedFace = EvaluatedFace & { readonly index: number }

const DEFAULT_FOLDS = 5
const DEFAULT_SPLITS = 5
const MAX_SPLITS = 1000

export function checkProtocol({
  test,
  indices,
  first,
  folds,
  leaveOneOut,
  strangers,
  splits,
  seed,
}: Protocol<unknown, unknown>): void {
  if (
    [test, indices, first, folds, leaveOneOut || undefined].filter((value) => value !== undefined).length > 1
  ) {
    throw new InputError('Give only one of "test", "indices", "first", "folds" and "leaveOneOut".')
  }
  if (folds !== undefined && !(Number.isInteger(folds) && folds > 1)) {
    throw new InputError(`"folds" must be a whole number from 2 up, not ${folds}.`)
  }
  if (strangers !== undefined && !(strangers > 0 && (strangers < 1 || Number.isInteger(strangers)))) {
    throw new InputError(
      `"strangers" must be a number of people, or a fraction such as 0.25, not ${strangers}.`,
    )
  }
  checkCount('splits', splits)
  if (splits !== undefined && (strangers === undefined || splits > MAX_SPLITS)) {
    throw new InputError(
      `"splits" is how often strangers are drawn, at most ${MAX_SPLITS}. Give it with "strangers".`,
    )
  }
  if (seed !== undefined && !Number.isInteger(seed))
    throw new InputError(`"seed" must be a whole number, not ${seed}.`)
}

const getIndices = (items: readonly IndexedFace[]): number[] => items.map(({ index }) => index)

function resolveSplitIndices(
  items: readonly IndexedFace[],
  indices: readonly Split<number>[],
): Split<IndexedFace>[] {
  const isValid = ({ training, test }: Split<number>): boolean => {
    const faceIndices = [...training, ...test]
    const inRange = faceIndices.every((index) => Number.isInteger(index) && index in items)
    return (
      inRange && training.length > 0 && test.length > 0 && new Set(faceIndices).size === faceIndices.length
    )
  }
  if (indices.length === 0 || !indices.every(isValid)) {
    throw new InputError(
      `"indices" must list splits, each with indices from 0 to ${items.length - 1} in "training" and in "test", and none twice.`,
    )
  }
  const selectItems = (faceIndices: readonly number[]): IndexedFace[] =>
    faceIndices.map((index) => items[index])
  return indices.map(({ training, test }) => ({ training: selectItems(training), test: selectItems(test) }))
}

function createSplits(
  items: readonly IndexedFace[],
  protocol: Protocol,
): [description: string, Split<IndexedFace>[]] {
  const { test, indices, first, folds = DEFAULT_FOLDS, leaveOneOut, seed } = protocol
  if (test)
    return [
      'a separate test set',
      [{ training: items.slice(test.length), test: items.slice(0, test.length) }],
    ]
  if (indices)
    return [
      `${indices.length} given split${indices.length === 1 ? '' : 's'}`,
      resolveSplitIndices(items, indices),
    ]
  if (first !== undefined) return [`each label's first ${first} for training`, [splitFirst(items, first)]]
  const grouped = items.some(({ group }) => group !== undefined)
  if (leaveOneOut) return [grouped ? 'leave one group out' : 'leave one out', splitLeaveOneOut(items)]
  const splits = splitFolds(items, folds, seed)
  return [`${splits.length} folds${grouped ? ' of whole groups' : ''}`, splits]
}

/** `untested` images, which are in no split's test set, are still used as impostor probes. */
function createRounds(
  splits: readonly Split<IndexedFace>[],
  impostorLabels: ReadonlySet<string> = new Set(),
  untested: readonly IndexedFace[] = [],
): Round[] {
  const getEnrolledIndices = (items: readonly IndexedFace[]): number[] =>
    getIndices(items.filter(({ label }) => !impostorLabels.has(label)))
  return splits.map((split, splitIndex) => ({
    training: () => getEnrolledIndices(split.training),
    test: getEnrolledIndices(split.test),
    strangers: getIndices(
      [...split.test, ...(splitIndex === 0 ? untested : [])].filter(({ label }) => impostorLabels.has(label)),
    ),
  }))
}

function sampleImpostorLabels(
  faces: readonly EvaluatedFace[],
  countOrFraction: number,
  { splits = DEFAULT_SPLITS, seed = 1 }: Protocol,
): Set<string>[] {
  const people = [...new Set(faces.map(({ label }) => label))].toSorted()
  const count =
    countOrFraction < 1 ? Math.max(1, Math.round(countOrFraction * people.length)) : countOrFraction
  if (count >= people.length) {
    throw new InputError(
      `Holding out ${count} of ${people.length} people as strangers leaves nobody to enrol. Hold out fewer, or add people.`,
    )
  }
  const random = createSeededRandom(seed)
  return Array.from({ length: splits }, () => new Set(toShuffled(people, random).slice(0, count)))
}

export function planEvaluation(inputFaces: readonly EvaluatedFace[], protocol: Protocol = {}): Plan {
  checkProtocol(protocol)
  const { test, indices, first, leaveOneOut = false, strangers, seed = 1 } = protocol
  checkFaces(inputFaces, 'train on')
  if (test) checkFaces(test, 'test on')
  const faces = [...(test ?? []), ...inputFaces].map((face) => ({
    ...face,
    label: normalizeLabel(face.label),
  }))
  const items = faces.map((face, index) => ({ ...face, index }))
  const [description, splits] = createSplits(items, protocol)
  const hasFewSplits = splits.length <= DEFAULT_FOLDS
  const [sweepDescription, sweepSplits] = hasFewSplits
    ? [description, splits]
    : indices
      ? [`the first ${DEFAULT_FOLDS} given splits`, splits.slice(0, DEFAULT_FOLDS)]
      : createSplits(items, { seed })
  const shared = {
    faces,
    separate: test?.length ?? 0,
    seed: (test ?? indices ?? first) && strangers === undefined ? null : seed,
    leaveOneOut,
    sweep: { description: sweepDescription, rounds: createRounds(sweepSplits) },
  }
  if (strangers === undefined) {
    return {
      ...shared,
      description,
      rounds: createRounds(splits),
      calibrate: indices ? hasFewSplits : !leaveOneOut,
    }
  }
  const draws = sampleImpostorLabels(faces.slice(shared.separate), strangers, protocol)
  const tested = new Set(splits.flatMap((split) => split.test))
  const untested = test || indices ? [] : items.filter((item) => !tested.has(item))
  const rounds = draws.flatMap((impostorLabels) => createRounds(splits, impostorLabels, untested))
  if (rounds.every((round) => round.test.length === 0)) {
    throw new InputError(
      'Every test picture is of a stranger, so there is no accuracy to measure. Hold out fewer.',
    )
  }
  const impostorDescription = `${draws[0].size} held out as strangers, drawn ${draws.length === 1 ? 'once' : `${draws.length} times`}`
  return { ...shared, description: `${description}; ${impostorDescription}`, rounds, calibrate: true }
}
