/** The row types of the accuracy table, and the prediction and formatting functions that its groups share. */
import type { Split } from '../../src/evaluation/splits.ts'
import type { LabelledFace } from '../../src/recognition/face.ts'
import type { Identification } from '../../src/recognition/matching/verdict.ts'
import type { MethodName } from '../../src/recognition/methods/registry.ts'
import type { TrainOptions } from '../../src/recognition/options.ts'
import { facespace } from '../built.ts'
import { loadFaces, toFaceData } from '../data.ts'
import { runUnlessMissing } from '../harness.ts'
import { runPythonTask } from '../peers.ts'

export const CROPPED_METHODS: readonly MethodName[] = ['eigenfaces', 'fisherfaces', 'gradient']

export const RECOGNIZERS = ['Eigen', 'Fisher', 'LBPH'] as const

export type Recognizer = (typeof RECOGNIZERS)[number]

export interface AccuracyRow {
  readonly test: string
  readonly ours: string
  /** In the order of `RECOGNIZERS`. */
  readonly peers?: readonly (string | undefined)[]
}

/** Cases by name. Each returns one or more rows. */
export type AccuracyGroup = Record<string, () => Promise<AccuracyRow[]>>

export type FaceSplit = Split<LabelledFace>

/** The predicted label of each test image, or null if it was rejected. */
export type Predictions = readonly (string | null)[]

export const trainAndIdentify = ({ training, test }: FaceSplit, options?: TrainOptions): Identification[] =>
  facespace.identify(
    facespace.train(training, options),
    test.map((face) => face.picture),
  )

/** The best match, with no threshold. */
export const predictNearest = (split: FaceSplit, options?: TrainOptions): Predictions =>
  trainAndIdentify(split, { ...options, falseAccept: 1 }).map(({ candidates }) => candidates[0].label)

export function predictWithOpenCv(name: Recognizer, { training, test }: FaceSplit): Predictions {
  const { matrix, images, labels } = toFaceData([...training, ...test])
  return runPythonTask(
    'OpenCV',
    'with_opencv.predict_labels',
    matrix,
    images[0].width,
    name,
    labels.slice(0, training.length),
  )
}

/** One result for each of OpenCV's recognizers, or undefined where the peer is missing. */
export const measureEachPeer = <T>(measure: (name: Recognizer) => T): Promise<(T | undefined)[]> =>
  Promise.all(RECOGNIZERS.map((name) => runUnlessMissing(() => measure(name))))

export const countCorrect = (predictions: Predictions, test: readonly LabelledFace[]): number =>
  test.filter(({ label }, i) => predictions[i] === label).length

export const formatPercent = (fraction: number): string => `${(100 * fraction).toFixed(1)}%`

export const formatRate = (count: number, total: number): string =>
  `${formatPercent(count / total)} (${count}/${total})`

export const computeMean = (values: readonly number[]): number =>
  values.reduce((a, b) => a + b) / values.length

export const loadOrlSplit = async (): Promise<FaceSplit> =>
  facespace.splitFirst((await loadFaces('orl')).faces, 5)

export const loadYaleSplit = async (): Promise<FaceSplit> => ({
  training: (await loadFaces('yaleb-frontal.csv')).faces,
  test: (await loadFaces('yaleb-oblique.csv')).faces,
})
