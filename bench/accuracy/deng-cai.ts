/**
 * Fisherfaces on Deng Cai's splits of YaleB_32x32, where the textbook method degrades as the sample count
 * nears the pixel count.
 */
import { join } from 'node:path'
import { facespace } from '../built.ts'
import { getDatasetPath, loadFaces } from '../data.ts'
import { options } from '../options.ts'
import { skipIfQuick } from '../peers.ts'
import {
  type AccuracyGroup,
  type AccuracyRow,
  computeMean,
  countCorrect,
  type FaceSplit,
  formatPercent,
  measureEachPeer,
  type Predictions,
  predictNearest,
  predictWithOpenCv,
} from './rows.ts'

const SPLIT_COUNT = options.quick ? 1 : 3

async function loadSplits(imagesPerPerson: number): Promise<FaceSplit[]> {
  const { faces } = await loadFaces('mat/YaleB_32x32.mat')
  const loadSplit = async (number: number): Promise<FaceSplit> => {
    const path = join(getDatasetPath('mat/YaleB-splits'), `${imagesPerPerson}Train`, `${number}.mat`)
    const [{ training, test }] = await facespace.readIndices(path, faces.length)
    return { training: training.map((index) => faces[index]), test: test.map((index) => faces[index]) }
  }
  return Promise.all(Array.from({ length: SPLIT_COUNT }, (_, i) => loadSplit(i + 1)))
}

async function measureErrorRates(imagesPerPerson: number): Promise<AccuracyRow[]> {
  const splits = await loadSplits(imagesPerPerson)
  const formatErrorRate = (predict: (split: FaceSplit) => Predictions): string =>
    formatPercent(
      computeMean(splits.map((split) => 1 - countCorrect(predict(split), split.test) / split.test.length)),
    )
  const peers = await measureEachPeer((name) => {
    skipIfQuick("OpenCV on Deng Cai's splits")
    // LBPH compares long histograms with those of every training image, which is too slow at this size.
    return name === 'LBPH' ? undefined : formatErrorRate((split) => predictWithOpenCv(name, split))
  })
  const test = `YaleB_32x32, ${imagesPerPerson} pictures a person, \`fisherfaces\`: error over the first ${SPLIT_COUNT} of Deng Cai's splits`
  return [{ test, ours: formatErrorRate((split) => predictNearest(split, { method: 'fisherfaces' })), peers }]
}

export const dengCaiGroup: AccuracyGroup = Object.fromEntries(
  [5, 10, 20, 30].map((imagesPerPerson) => [
    `${imagesPerPerson} a person`,
    () => measureErrorRates(imagesPerPerson),
  ]),
)
