/** Closed-set rank-1 accuracy: every probe is of an enrolled person. */
import type { TrainOptions } from '../../src/recognition/options.ts'
import { facespace } from '../built.ts'
import { skipIfQuick } from '../peers.ts'
import {
  type AccuracyGroup,
  countCorrect,
  type FaceSplit,
  formatRate,
  loadOrlSplit,
  loadYaleSplit,
  measureEachPeer,
  type Predictions,
  predictNearest,
  predictWithOpenCv,
} from './rows.ts'

const formatAccuracy = (predictions: Predictions, { test }: FaceSplit): string =>
  formatRate(countCorrect(predictions, test), test.length)

/** The peers are run at two image sizes, because they have no default size and it affects their accuracy. */
function halveImageSize({ training, test }: FaceSplit): FaceSplit {
  const resizeFaces = (faces: FaceSplit['test']): FaceSplit['test'] =>
    faces.map((face) => ({ ...face, picture: facespace.resize(face.picture, { width: 84, height: 96 }) }))
  return { training: resizeFaces(training), test: resizeFaces(test) }
}

export const closedSetGroup: AccuracyGroup = {
  ORL: async () => {
    const split = await loadOrlSplit()
    const measureFacespace = (options?: TrainOptions): string =>
      formatAccuracy(predictNearest(split, options), split)
    const peers = await measureEachPeer((name) => formatAccuracy(predictWithOpenCv(name, split), split))
    const [eigen, fisher] = peers
    return [
      { test: 'ORL, first 5 train', ours: measureFacespace(), peers },
      { test: 'ORL, `eigenfaces`', ours: measureFacespace({ method: 'eigenfaces' }), peers: [eigen] },
      {
        test: 'ORL, `fisherfaces`',
        ours: measureFacespace({ method: 'fisherfaces' }),
        peers: [undefined, fisher],
      },
      {
        test: 'ORL, `fisherfaces --shrinkage 0`',
        ours: measureFacespace({ method: 'fisherfaces', shrinkage: 0 }),
        peers: [undefined, fisher],
      },
    ]
  },
  'Extended Yale B': async () => {
    const split = await loadYaleSplit()
    const peers = await measureEachPeer((name) => {
      skipIfQuick('OpenCV on Extended Yale B')
      const [full, half] = [split, halveImageSize(split)].map((resizedSplit) =>
        countCorrect(predictWithOpenCv(name, resizedSplit), split.test),
      )
      return formatRate(Math.max(full, half), split.test.length)
    })
    const test = 'Extended Yale B, frontal light against oblique (OpenCV: the better of 168×192 and 84×96)'
    return [{ test, ours: formatAccuracy(predictNearest(split), split), peers }]
  },
}
