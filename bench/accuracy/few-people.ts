/** Error rates at the default thresholds for galleries of 3 to 30 people, for each method for cropped faces. */
import { createSeededRandom } from '../../src/core/random.ts'
import { toShuffled } from '../../src/evaluation/splits.ts'
import { groupIndicesByLabel } from '../../src/linalg/row-operations.ts'
import type { LabelledFace } from '../../src/recognition/face.ts'
import type { MethodName } from '../../src/recognition/methods/registry.ts'
import { facespace } from '../built.ts'
import { loadFaces } from '../data.ts'
import { options } from '../options.ts'
import { type AccuracyGroup, computeMean, CROPPED_METHODS, formatPercent } from './rows.ts'

const GALLERY_COUNT = options.quick ? 10 : 40
const MIN_PEOPLE = 3
const MAX_PEOPLE = 30
/** At least `min` people stay outside every gallery, and at most `max` of them are used as impostors. */
const IMPOSTOR_PEOPLE = { min: 6, max: 20 }
const IMAGES_PER_PERSON = 5
const IMAGES_PER_IMPOSTOR = 10

function measureRates(faces: readonly LabelledFace[], method: MethodName): string {
  const indicesByPerson = [...groupIndicesByLabel(faces.map(({ label }) => label)).values()]
  const maxPeople = Math.min(MAX_PEOPLE, indicesByPerson.length - IMPOSTOR_PEOPLE.min)
  const splits = Array.from({ length: GALLERY_COUNT }, (_, seed) => {
    const count = MIN_PEOPLE + Math.round((seed * (maxPeople - MIN_PEOPLE)) / (GALLERY_COUNT - 1))
    const random = createSeededRandom(7919 * count + seed)
    const people = toShuffled(indicesByPerson, random).map((items) =>
      toShuffled(items, random).map((index) => faces[index]),
    )
    const enrolled = people.slice(0, count)
    const model = facespace.train(
      enrolled.flatMap((items) => items.slice(0, IMAGES_PER_PERSON)),
      { method },
    )
    const computeRate = (
      probes: LabelledFace[],
      predicate: (predicted: string | null, label: string) => boolean,
    ): number =>
      computeMean(
        facespace
          .identify(
            model,
            probes.map(({ picture }) => picture),
          )
          .map(({ label }, i) => Number(predicate(label, probes[i].label))),
      )
    return [
      computeRate(
        enrolled.flatMap((items) => items.slice(IMAGES_PER_PERSON, 2 * IMAGES_PER_PERSON)),
        (predicted, label) => predicted === label,
      ),
      computeRate(
        people
          .slice(count, count + IMPOSTOR_PEOPLE.max)
          .flatMap((items) => items.slice(0, IMAGES_PER_IMPOSTOR)),
        (predicted) => predicted !== null,
      ),
    ]
  })
  const [recognized, admitted] = [0, 1].map((column) => splits.map((split) => split[column]))
  return [computeMean(recognized), computeMean(admitted), Math.max(...admitted)]
    .map(formatPercent)
    .join(' / ')
}

const createDatasetCases = (name: string, load: () => Promise<readonly LabelledFace[]>): AccuracyGroup => ({
  [name]: async () => {
    const faces = await load()
    return CROPPED_METHODS.map((method) => ({
      test: `${name}, ${method}, ${GALLERY_COUNT} galleries: recognised / strangers admitted / by the worst gallery`,
      ours: measureRates(faces, method),
    }))
  },
})

export const fewPeopleGroup: AccuracyGroup = {
  ...createDatasetCases('ORL', async () => (await loadFaces('orl')).faces),
  ...createDatasetCases('Yale_32x32', async () => (await loadFaces('mat/Yale_32x32.mat')).faces),
  ...createDatasetCases('YaleB_32x32', async () => (await loadFaces('mat/YaleB_32x32.mat')).faces),
  ...createDatasetCases('Drawn faces', async () =>
    facespace.syntheticFaces({ people: 40, pictures: 10, seed: 11 }),
  ),
}
