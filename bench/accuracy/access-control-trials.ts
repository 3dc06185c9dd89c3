/** Simulates access attempts against a gallery of enrolled people, using the product's own matcher. */
import {
  type FaceProbe,
  findDuplicate,
  findOutlierIndex,
  identifyFace,
  verifyFace,
} from '../../src/access-control/faces/face-check.ts'
import { SiteGallery } from '../../src/access-control/faces/site-gallery.ts'
import { createSeededRandom, type Random, sampleGaussian } from '../../src/core/random.ts'
import { type Embedding, quantizeEmbedding } from '../../src/face/embedding/embedding.ts'
import { sampleEvenly } from '../../src/linalg/row-operations.ts'
import { createGalleryEntry } from '../../src/recognition/matching/gallery-shard.ts'
import { computeMeanEmbedding } from '../../src/recognition/matching/mean-embedding.ts'

/** For each photo, its embedding from each model, most accurate first. */
export type PersonPhotos = readonly (readonly Embedding[])[]
type PersonEmbeddings = readonly Embedding[]

export class TrialCounter extends Map<string, { count: number; total: number }> {
  record(name: string, occurred: boolean): void {
    const { count, total } = this.get(name) ?? { count: 0, total: 0 }
    this.set(name, { count: count + Number(occurred), total: total + 1 })
  }
}

export const transpose = <T>(rows: readonly (readonly T[])[]): T[][] =>
  rows[0].map((_, j) => rows.map((row) => row[j]))

export const createProbe = (photos: PersonPhotos): FaceProbe =>
  transpose(photos).map((embeddings) => computeMeanEmbedding(embeddings))

/** Each person is held out as an impostor in one of the splits. */
const SPLIT_COUNT = 5
const BORROWED_CARD_COUNT = 40
const BLEND_COUNT = 24

/**
 * Draws `count` people from a normal distribution with the covariance of the `real` people's centroids. Each
 * has three embeddings with the within-person scatter of a real person. They only pad the gallery, and are
 * never probes.
 */
function generateSyntheticPeople(
  real: readonly PersonEmbeddings[],
  count: number,
  random: Random,
): PersonEmbeddings[] {
  const pickRandom = <T>(items: readonly T[]): T => items[Math.floor(random() * items.length)]
  const centroids = real.map((photos) => computeMeanEmbedding(photos).vector)
  const mean = centroids[0].map(
    (_, j) => centroids.reduce((sum, centroid) => sum + centroid[j], 0) / centroids.length,
  )
  const multiPhotoPeople = real.filter((photos) => photos.length > 1)
  return Array.from({ length: count }, () => {
    const centroid = mean.slice()
    for (let i = 0; i < BLEND_COUNT; i++) {
      const weight = sampleGaussian(random) / Math.sqrt(BLEND_COUNT)
      pickRandom(centroids).forEach((value, j) => (centroid[j] += weight * (value - mean[j])))
    }
    return Array.from({ length: 3 }, () => {
      const [a, b] = pickRandom(multiPhotoPeople)
        .slice(0, 2)
        .map((photo) => computeMeanEmbedding([photo]))
      const point = centroid.map((value, j) => value + (a.vector[j] - b.vector[j]) / Math.SQRT2)
      return quantizeEmbedding(a.descriptor, point)
    })
  })
}

export function addPeople(
  gallery: SiteGallery,
  people: ReadonlyMap<string, PersonPhotos>,
  getGroups: (index: number) => string[] = () => [],
): Promise<SiteGallery> {
  const changes = people.entries().map(([personId, photos], index) => {
    const fields = { personId, templateId: personId, groups: getGroups(index) }
    return [personId, transpose(photos).map((embeddings) => createGalleryEntry(fields, embeddings))] as const
  })
  return gallery.withChanges(new Map(changes))
}

/**
 * Counts only the attempts of people for whom `isCounted` is true, so that tuning and reporting can use
 * disjoint sets. With two `descriptors`, half of the people are enrolled with the second model alone.
 */
export async function runDoorTrials(
  people: readonly PersonPhotos[],
  descriptors: readonly string[],
  gallerySize: number,
  isCounted: (person: number) => boolean,
): Promise<TrialCounter> {
  const counter = new TrialCounter()
  for (let split = 0; split < SPLIT_COUNT; split++) {
    const random = createSeededRandom(split + 1)
    const isHeldOut = (person: number): boolean => Math.floor(person / 2) % SPLIT_COUNT === split
    // Each split enrolls different photos of a person.
    const rotated = people.map((photos) => photos.map((_, i) => photos[(i + split) % photos.length]))
    const real = rotated.flatMap((photos, person) =>
      isHeldOut(person) ? [] : [[`${person}`, photos.slice(0, 3)] as const],
    )
    const syntheticByModel = descriptors.map((_, rank) =>
      generateSyntheticPeople(
        people.filter((_, person) => !isHeldOut(person)).map((photos) => transpose(photos)[rank]),
        Math.max(0, gallerySize - real.length),
        random,
      ),
    )
    const synthetic = transpose(syntheticByModel).map(
      (embeddings, i) => [`synthetic ${i}`, transpose(embeddings)] as const,
    )
    const enrolled = new Map(
      [...real, ...synthetic].map(([id, photos], index) => [
        id,
        index % 4 < 2 ? photos : photos.map((photo) => photo.slice(-1)),
      ]),
    )
    const gallery = await addPeople(SiteGallery.createEmpty(descriptors), enrolled, (index) =>
      index < real.length && index % 18 === 0 ? ['few'] : [],
    )

    for (const [person, photos] of rotated.entries()) {
      if (!isCounted(person)) continue
      const id = `${person}`
      if (isHeldOut(person)) {
        const averagedProbe = createProbe(photos.slice(0, 3))
        const probes = photos.map((photo) => ['one frame', createProbe([photo])] as const)
        for (const [kind, probe] of photos.length > 1
          ? [...probes, ['frames averaged', averagedProbe] as const]
          : probes) {
          counter.record(
            `Face first, ${kind}: strangers admitted`,
            identifyFace(gallery, probe, 'everyone').result === 'match',
          )
          counter.record(
            `Face first at a door for a few, ${kind}: strangers admitted`,
            identifyFace(gallery, probe, ['few']).result === 'match',
          )
          for (let card = 0; card < BORROWED_CARD_COUNT; card++) {
            const [owner] = real[Math.floor(random() * real.length)]
            counter.record(
              `Card first, ${kind}: strangers with a borrowed card admitted`,
              verifyFace(gallery, probe, owner).result === 'match',
            )
          }
        }
        counter.record(
          'Enrolment: newcomers stopped as duplicates',
          findDuplicate(gallery, averagedProbe, id) !== undefined,
        )
        if (photos.length >= 3) {
          counter.record(
            'Enrolment from three photos: newcomers stopped as duplicates',
            findDuplicate(gallery, averagedProbe, id) !== undefined,
          )
          counter.record(
            'Enrolment from three photos: one taken for somebody else',
            findOutlierIndex(transpose(photos.slice(0, 3))[0], 1e-2) >= 0,
          )
        }
      } else if (photos.length > 3) {
        // At most three probes a person, so that people with many photos do not dominate the result.
        for (const photo of sampleEvenly(photos.slice(3), 3)) {
          const probe = createProbe([photo])
          const identification = identifyFace(gallery, probe, 'everyone')
          counter.record(
            'Card first, three enrolment photos: recognised',
            verifyFace(gallery, probe, id).result === 'match',
          )
          counter.record(
            'Face first, three enrolment photos: recognised',
            identification.result === 'match' && identification.personId === id,
          )
          counter.record(
            'Face first: taken for another enrolled person',
            identification.result === 'match' && identification.personId !== id,
          )
        }
        counter.record(
          'Enrolment under a second name, from up to three other photos: stopped',
          findDuplicate(gallery, createProbe(photos.slice(3, 6)), 'new') !== undefined,
        )
      }
    }
  }
  return counter
}
