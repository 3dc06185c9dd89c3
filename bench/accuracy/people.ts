/** The embedded faces of the photo data sets, by person. */
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import type { Random } from '../../src/core/random.ts'
import { toFaceSample } from '../../src/face/embedding/embedding.ts'
import type { LabelledFace } from '../../src/recognition/face.ts'
import { facespace } from '../built.ts'
import { type DatasetName, getDatasetPath } from '../data.ts'

export type Person = readonly LabelledFace[]

const datasetCache: Map<string, Promise<Person[]>> = new Map()

/** The labeled face of each photo of the data set, grouped by person. */
export function loadPeople(name: DatasetName, descriptor?: string): Promise<Person[]> {
  const readPeople = async (): Promise<Person[]> => {
    const { samples } = await facespace.openDataset(
      join(getDatasetPath(name), name === 'nuaa' ? 'bona-fide' : ''),
    )
    const faces: LabelledFace[] = []
    for await (const result of facespace.readPhotos(
      samples.map((sample) => sample.name),
      { keep: name === 'lfw' ? 'centre' : 'main', describe: true, descriptor },
    )) {
      const sample = samples[faces.length]
      if (!result.faces?.length) throw new Error(`No face was found in ${sample.name}.`)
      faces.push({ label: sample.label, ...toFaceSample(result.faces[0]) })
    }
    return [...Map.groupBy(faces, ({ label }) => label).values()]
  }
  return datasetCache.getOrInsertComputed(`${name} ${descriptor}`, readPeople)
}

/** The LFW names that seem to be the same person as another name. They must not be counted as impostors. */
export const readAmbiguousLabels = (): Set<string> =>
  new Set(readFileSync(`${getDatasetPath('lfw')}-ambiguous-pairs.txt`, 'utf8').split(/\s+/))

export const shuffleByRandomKey = <T>(items: readonly T[], random: Random): T[] =>
  items
    .map((item) => ({ item, key: random() }))
    .toSorted((a, b) => a.key - b.key)
    .map(({ item }) => item)
