/** Open-set identification of genuine and impostor probes, at the threshold that training calibrates. */
import { createSeededRandom } from '../../src/core/random.ts'
import { toShuffled } from '../../src/evaluation/splits.ts'
import type { LabelledFace } from '../../src/recognition/face.ts'
import { loadFaces } from '../data.ts'
import { options } from '../options.ts'
import { skipIfQuick } from '../peers.ts'
import {
  type AccuracyGroup,
  computeMean,
  countCorrect,
  type FaceSplit,
  formatPercent,
  measureEachPeer,
  type Predictions,
  predictWithOpenCv,
  trainAndIdentify,
} from './rows.ts'

const SPLIT_COUNT = options.quick ? 10 : 20
const GALLERY_SIZE = 30
const IMAGES_PER_PERSON = 5

/** `seed` selects the enrolled people and their training images. All other images are probes. */
function createSplit(faces: readonly LabelledFace[], seed: number): FaceSplit {
  const random = createSeededRandom(seed)
  const training = toShuffled([...new Set(faces.map((face) => face.label))], random)
    .slice(0, GALLERY_SIZE)
    .flatMap((label) =>
      toShuffled(
        faces.filter((face) => face.label === label),
        random,
      ).slice(0, IMAGES_PER_PERSON),
    )
  return { training, test: faces.filter((face) => !training.includes(face)) }
}

function measureRates(
  splits: readonly FaceSplit[],
  predict: (split: FaceSplit) => Predictions,
): Record<'recognised' | 'admitted', string> {
  const splitRates = splits.map((split) => {
    const predictions = predict(split)
    const enrolled = new Set(split.training.map((face) => face.label))
    const impostorPredictions = predictions.filter((_, i) => !enrolled.has(split.test[i].label))
    return {
      recognised: countCorrect(predictions, split.test) / (predictions.length - impostorPredictions.length),
      admitted: impostorPredictions.filter((label) => label !== null).length / impostorPredictions.length,
    }
  })
  const formatMeanAndRange = (values: number[]): string =>
    `${formatPercent(computeMean(values))} (${formatPercent(Math.min(...values))}–${formatPercent(Math.max(...values))})`
  return {
    recognised: formatMeanAndRange(splitRates.map((rates) => rates.recognised)),
    admitted: formatMeanAndRange(splitRates.map((rates) => rates.admitted)),
  }
}

export const openSetGroup: AccuracyGroup = {
  ORL: async () => {
    const { faces } = await loadFaces('orl')
    const splits = Array.from({ length: SPLIT_COUNT }, (_, i) => createSplit(faces, i + 1))
    const ours = measureRates(splits, (split) => trainAndIdentify(split).map(({ label }) => label))
    const peers = await measureEachPeer((name) => {
      skipIfQuick('OpenCV on the open set')
      return measureRates(splits, (split) => predictWithOpenCv(name, split))
    })
    return [
      {
        test: `ORL, ${GALLERY_SIZE} people enrolled from ${IMAGES_PER_PERSON} pictures: recognised, mean (range) of ${SPLIT_COUNT} splits`,
        ours: ours.recognised,
        peers: peers.map((peer) => peer?.recognised),
      },
      {
        test: 'The same splits: the other 10 people admitted',
        ours: ours.admitted,
        peers: peers.map((peer) => peer?.admitted),
      },
    ]
  },
}
