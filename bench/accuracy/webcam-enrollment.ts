/** Enrolls real webcam users, who have bystanders behind them and sit in uncontrolled light. */
import { globSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { embedPhotos } from '../../src/access-control/enrollment/photos.ts'
import { verifyFace } from '../../src/access-control/faces/face-check.ts'
import { createFrameReader } from '../../src/access-control/faces/frame-reader.ts'
import { SiteGallery } from '../../src/access-control/faces/site-gallery.ts'
import { ServiceError } from '../../src/core/index.ts'
import { findProminentFace } from '../../src/face/liveness/subject.ts'
import { sampleEvenly } from '../../src/linalg/row-operations.ts'
import { listAvailableDescriptors } from '../../src/workflows/embedding-models.ts'
import { PhotoPool } from '../../src/workflows/photo-pool.ts'
import { getDatasetPath } from '../data.ts'
import {
  addPeople,
  createProbe,
  type PersonPhotos,
  transpose,
  TrialCounter,
} from './access-control-trials.ts'
import { getClipName } from './webcam-door.ts'

const getPersonName = (clipName: string): string => clipName.split('_')[0]

/** Enrolls each clip from three of its frames, and verifies the frames of every other clip against it. */
export async function runWebcamTrials(): Promise<TrialCounter> {
  const files = globSync(join(getDatasetPath('nuaa'), 'bona-fide/*/*.jpg')).toSorted()
  const descriptors = listAvailableDescriptors()
  const counter = new TrialCounter()
  const pool = new PhotoPool()
  await using stack = new AsyncDisposableStack()
  stack.defer(() => pool.close())
  const frames = createFrameReader(pool)

  const probes = await Array.fromAsync(files, async (path) => {
    const { faces, width } = await pool.read(path, { search: 'near', embedLargestWith: descriptors })
    counter.record('Door frames whose subject is found', findProminentFace(faces, width) === faces[0])
    return { clip: getClipName(path), probe: createProbe([faces[0].embeddings!]) }
  })
  const enrollments = new Map<string, PersonPhotos>()
  for (const [clip, paths] of Map.groupBy(files, getClipName)) {
    const photos = sampleEvenly(paths, 3).map((path) => readFileSync(path, 'base64'))
    const embeddingsByModel = await embedPhotos(frames, descriptors, photos).catch((error: unknown) => {
      if (!(error instanceof ServiceError)) throw error
    })
    counter.record('Clips enrolled from three frames', embeddingsByModel !== undefined)
    if (embeddingsByModel) enrollments.set(clip, transpose(embeddingsByModel))
  }

  const clipsByPerson = Map.groupBy(enrollments, ([clip]) => getPersonName(clip))
  for (const descriptor of descriptors) {
    for (const [clip, photos] of enrollments) {
      const person = getPersonName(clip)
      const others = [...clipsByPerson].flatMap(([name, [first]]) => (name === person ? [] : [first]))
      for (const [setting, neighbors] of Object.entries({
        'one person enrolled': [],
        'everyone enrolled': others,
      })) {
        const gallery = await addPeople(
          SiteGallery.createEmpty([descriptor]),
          new Map([[clip, photos], ...neighbors]),
        )
        for (const other of probes.filter((entry) => entry.clip !== clip)) {
          const subject = getPersonName(other.clip) === person ? 'their other clips' : 'other people'
          counter.record(
            `Card first, ${descriptor}, ${setting}: frames of ${subject} accepted`,
            verifyFace(gallery, other.probe, clip).result === 'match',
          )
        }
      }
    }
  }
  return counter
}
