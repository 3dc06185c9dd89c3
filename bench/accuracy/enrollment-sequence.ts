/** Enrolls people one at a time from an empty site, and then each again under a second name. */
import { findDuplicate, identifyFace, verifyFace } from '../../src/access-control/faces/face-check.ts'
import { SiteGallery } from '../../src/access-control/faces/site-gallery.ts'
import { addPeople, createProbe, type PersonPhotos, TrialCounter } from './access-control-trials.ts'

/** Counts how often the people of `gallery` other than `excludedId` are recognized from photos 4 to 6. */
function recordRecognition(
  counter: TrialCounter,
  setting: string,
  gallery: SiteGallery,
  people: ReadonlyMap<string, PersonPhotos>,
  excludedId: string,
): void {
  for (const [id, photos] of people) {
    if (id === excludedId) continue
    for (const photo of photos.slice(3, 6)) {
      const probe = createProbe([photo])
      const identification = identifyFace(gallery, probe, 'everyone')
      counter.record(
        `Others recognised face first, ${setting}`,
        identification.result === 'match' && identification.personId === id,
      )
      counter.record(
        `Others recognised card first, ${setting}`,
        verifyFace(gallery, probe, id).result === 'match',
      )
    }
  }
}

/**
 * Each of `people` has at least six photos. After each enrollment, the duplicate is also forced into a copy of the
 * gallery, to measure what a missed one would cost the people enrolled so far.
 */
export async function runEnrollmentSequence(
  people: readonly PersonPhotos[],
  descriptors: readonly string[],
): Promise<TrialCounter> {
  const counter = new TrialCounter()
  let gallery = SiteGallery.createEmpty(descriptors)
  const enrolled = new Map<string, PersonPhotos>()
  for (const [person, photos] of people.entries()) {
    const [id, duplicateId] = [`${person}`, `${person} again`]
    const isRefused = findDuplicate(gallery, createProbe(photos.slice(0, 3)), id) !== undefined
    counter.record('Newcomers stopped as duplicates', isRefused)
    if (isRefused) continue
    gallery = await addPeople(gallery, new Map([[id, photos.slice(0, 3)]]))
    enrolled.set(id, photos)

    const isStopped = findDuplicate(gallery, createProbe(photos.slice(3, 6)), duplicateId) !== undefined
    counter.record('Duplicates stopped', isStopped)
    // Both galleries are built whole, so that each is calibrated on everyone in it.
    const originals = new Map(enrolled.entries().map(([key, all]) => [key, all.slice(0, 3)]))
    const empty = SiteGallery.createEmpty(descriptors)
    const clean = await addPeople(empty, originals)
    const duplicated = await addPeople(empty, new Map([...originals, [duplicateId, photos.slice(3, 6)]]))
    recordRecognition(counter, 'with no duplicate', clean, enrolled, id)
    recordRecognition(counter, 'with one duplicate', duplicated, enrolled, id)
    if (!isStopped) gallery = await addPeople(gallery, new Map([[duplicateId, photos.slice(3, 6)]]))
  }
  return counter
}
