/** Fills an index with synthetic faces, through the code that stores and groups decoded files. */
import { updateGroups } from '../../src/album/grouping.ts'
import { saveFile } from '../../src/album/scan/save-file.ts'
import { openAlbumStore } from '../../src/album/store.ts'
import { syntheticFaces } from '../../src/datasets/synthetic/faces.ts'
import { quantizeEmbedding } from '../../src/face/embedding/embedding.ts'
import { encodeJpeg } from '../../src/platform/node/images/image-file.ts'
import { gaussianMatrix } from '../support/matrices.ts'

const MODEL_ID = 'espressif-mbf@1'

/** Two embeddings of one `person` are about 0.4 apart at the default `spread`. */
export function createEmbedding(person: number, shot: number, spread = 0.8) {
  const center = gaussianMatrix(1, 512, person + 1).data
  const noise = gaussianMatrix(1, 512, 1e6 + 1000 * person + shot).data
  return quantizeEmbedding(
    MODEL_ID,
    center.map((value, j) => value + spread * noise[j]),
  )
}

/** Adds the photo `/photos/{person}-{shot}.jpg` for each of `personCount` people and each of `shots`. */
export async function addSyntheticPhotos(indexPath: string, personCount: number, shots: number[]) {
  const size = { width: 16, height: 16 }
  const pictures = syntheticFaces({ people: personCount, pictures: 1, seed: 1, ...size })
  await using store = await openAlbumStore(indexPath, true)
  await store.write(async (trx) => {
    await trx
      .updateTable('settings')
      .set({ embedding_model: MODEL_ID, detector: 'yunet', search: 'all', revision: 1 })
      .execute()
    for (const [person, { picture }] of pictures.entries()) {
      const thumbnail = await encodeJpeg(picture, 50)
      for (const shot of shots) {
        const path = `/photos/${person}-${shot}.jpg`
        const face = {
          x: 2,
          y: 1,
          width: 12,
          height: 14,
          time: null,
          isPoor: false,
          embedding: createEmbedding(person, shot),
          thumbnail,
        }
        const file = { path, isVideo: false, statKey: '1:1', stats: { size: 1, dev: 1, mtimeMs: shot } }
        await saveFile(trx, { ...size, file, contentHash: path, faces: [face] }, 1)
      }
    }
  })
  await updateGroups(store)
}

/** Everything that the public interface shows of `index`. */
export async function readAlbumContents(index) {
  const people = [...(await index.listPeople()), ...(await index.listPeople({ filter: 'hidden' }))]
  const sources = [...people.map(({ id }) => id), 'ungrouped', 'dismissed']
  return {
    summary: await index.getSummary(),
    people,
    faces: await Array.fromAsync(sources, (source) => index.listFaces(source)),
    suggestions: (await index.listSuggestions()).map(({ person, faces }) => [
      person.id,
      ...faces.map(({ id }) => id),
    ]),
  }
}
