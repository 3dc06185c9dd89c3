/** The recognition API's similarities on LFW, by collection size. */
import {
  authenticateApiKey,
  createApiKey,
  openSite,
  toCollectionStore,
} from '../../src/access-control/index.ts'
import { addExample, CollectionIndex } from '../../src/collections/index.ts'
import { createSeededRandom } from '../../src/core/index.ts'
import { requireEmbedding } from '../../src/face/index.ts'
import type { LabelledFace } from '../../src/recognition/index.ts'
import { getScratchPath } from '../harness.ts'
import { loadPeople, readAmbiguousLabels, shuffleByRandomKey } from './people.ts'
import { type AccuracyGroup, type AccuracyRow, formatRate } from './rows.ts'

/** The number of subjects, and of random collections of that size. */
const SIZES = [
  [5, 20],
  [100, 6],
  [1000, 4],
]

async function measureLfw(): Promise<AccuracyRow[]> {
  const ambiguousLabels = readAmbiguousLabels()
  const people = (await loadPeople('lfw')).filter(([{ label }]) => !ambiguousLabels.has(label))
  await using site = await openSite({ data: getScratchPath('collections') })
  const [store, random] = [toCollectionStore(site), createSeededRandom(1)]
  return await Array.fromAsync(SIZES, async ([size, roundCount]) => {
    const [genuine, impostor]: number[][] = [[], []]
    for (let round = 0; round < roundCount; round++) {
      const { key } = await createApiKey(site, { kind: 'system' }, { collection: `${size} ${round}` })
      const { collectionId } = (await authenticateApiKey(site, key, 'collection-key')) as {
        collectionId: string
      }
      const shuffled = shuffleByRandomKey(people, random)
      for (const [face] of shuffled.slice(0, size))
        await addExample(store, collectionId, face.label, requireEmbedding(face))
      const index = new CollectionIndex(store, collectionId)
      const getSimilarity = async (face: LabelledFace, isEnrolled: boolean): Promise<number> => {
        const [{ subject, similarity }] = await index.search(requireEmbedding(face), 1)
        return !isEnrolled || subject === face.label ? similarity : 0
      }
      for (const [, face] of shuffled.slice(0, size)) if (face) genuine.push(await getSimilarity(face, true))
      for (const [face] of shuffled.slice(size)) impostor.push(await getSimilarity(face, false))
    }
    const formatMatchRate = (values: number[]): string =>
      formatRate(values.filter((value) => value >= 0.5).length, values.length)
    const median = genuine.toSorted((a, b) => a - b)[genuine.length >> 1]
    return {
      test: `LFW, ${size} subjects with one example each: similarity of 0.5 or more`,
      ours: `strangers ${formatMatchRate(impostor)}; subjects ${formatMatchRate(genuine)}, median ${median.toFixed(2)}`,
    }
  })
}

export const recognitionServiceGroup: AccuracyGroup = { LFW: measureLfw }
