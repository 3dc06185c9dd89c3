/** Rates of the `not-a-face` verdict for scenes, noise, blank images and real faces. */
import { createSeededRandom, sampleGaussian } from '../../src/core/random.ts'
import type { Picture, Size } from '../../src/image/picture.ts'
import type { Verdict } from '../../src/recognition/matching/verdict.ts'
import type { MethodName } from '../../src/recognition/methods/registry.ts'
import { facespace } from '../built.ts'
import { getDatasetPath, loadFaces } from '../data.ts'
import { skipIfQuick } from '../peers.ts'
import {
  type AccuracyGroup,
  type AccuracyRow,
  CROPPED_METHODS,
  type FaceSplit,
  formatRate,
  loadOrlSplit,
  loadYaleSplit,
  measureEachPeer,
  predictWithOpenCv,
} from './rows.ts'

async function createNonFaces({ width, height }: Size): Promise<Record<string, Picture[]>> {
  const random = createSeededRandom(1)
  const createImage = (getLevel: (index: number) => number): Picture => {
    const data = new Uint8Array(
      new Uint8ClampedArray(width * height).map((_, index) => getLevel(index)).buffer,
    )
    return { width, height, channels: 1, data }
  }
  const files = await facespace.findPictures([getDatasetPath('no-faces')])
  return {
    scenes: await Promise.all(files.map((file) => facespace.readPicture(file, { grey: true }))),
    noise: Array.from({ length: 20 }, (_, i) =>
      createImage(() => (i % 2 ? 256 * random() : 128 + (2 + 3 * i) * sampleGaussian(random))),
    ),
    ramps: Array.from({ length: 4 }, (_, i) =>
      createImage((index) => {
        const position = i < 2 ? (index % width) / width : index / width / height
        return 255 * (i % 2 ? position : 1 - position)
      }),
    ),
    blanks: Array.from({ length: 16 }, (_, i) => createImage(() => 17 * i)),
  }
}

async function measureRejection(
  dataset: string,
  { training, test }: FaceSplit,
  method: MethodName,
): Promise<AccuracyRow[]> {
  const name = `${dataset}, ${method}`
  // The face test does not depend on the false accept rate, but whether a non-face gets a name does.
  const model = facespace.train(training, { method })
  const formatVerdictRate = (verdict: Verdict, pictures: readonly Picture[]): string =>
    formatRate(
      facespace.identify(model, pictures).filter((result) => result.verdict === verdict).length,
      pictures.length,
    )
  const size = training[0].picture
  const kinds = await createNonFaces(size)
  const all = Object.values(kinds).flat()
  const peers = await measureEachPeer((peer) => {
    if (method !== 'gradient') return undefined
    if (dataset !== 'ORL') skipIfQuick(`OpenCV on ${name}`)
    const probes = all.map((picture) => ({ label: '', picture: facespace.resize(picture, size) }))
    return formatRate(
      predictWithOpenCv(peer, { training, test: probes }).filter((label) => label !== null).length,
      all.length,
    )
  })
  return [
    ...Object.entries(kinds).map(([kind, pictures]) => ({
      test: `${name} model: ${kind} called \`not-a-face\``,
      ours: formatVerdictRate('not-a-face', pictures),
    })),
    {
      test: `${name} model: all of these given a name`,
      ours: formatVerdictRate('known', all),
      peers,
    },
    {
      test: `${name} model: test faces called \`not-a-face\``,
      ours: formatVerdictRate(
        'not-a-face',
        test.map((face) => face.picture),
      ),
    },
  ]
}

const createCase = (dataset: string, loadSplit: () => Promise<FaceSplit>): AccuracyGroup => ({
  [dataset]: async () => {
    const split = await loadSplit()
    return (
      await Array.fromAsync(CROPPED_METHODS, (method) => measureRejection(dataset, split, method))
    ).flat()
  },
})

export const notAFaceGroup: AccuracyGroup = {
  ...createCase('ORL', loadOrlSplit),
  ...createCase('YaleB_32x32', async () =>
    facespace.splitFirst((await loadFaces('mat/YaleB_32x32.mat')).faces, 20),
  ),
  ...createCase('Extended Yale B', loadYaleSplit),
}
