/**
 * Error rates of face matching at a door, for each embedding model that is installed. "Face first" is 1:N
 * identification, whether or not a card or PIN must confirm it.
 */
import { requireEmbedding } from '../../src/face/embedding/embedding.ts'
import { listAvailableDescriptors } from '../../src/workflows/embedding-models.ts'
import type { DatasetName } from '../data.ts'
import { type PersonPhotos, runDoorTrials, type TrialCounter } from './access-control-trials.ts'
import { runEnrollmentSequence } from './enrollment-sequence.ts'
import { loadPeople, readAmbiguousLabels } from './people.ts'
import type { AccuracyGroup, AccuracyRow } from './rows.ts'
import { runWebcamDoorTrials } from './webcam-door.ts'
import { runWebcamTrials } from './webcam-enrollment.ts'

type Trials = (people: readonly PersonPhotos[], descriptors: readonly string[]) => Promise<TrialCounter>

async function loadPhotos(name: DatasetName, descriptors: readonly string[]): Promise<PersonPhotos[]> {
  const peopleByModel = await Array.fromAsync(descriptors, (descriptor) => loadPeople(name, descriptor))
  return peopleByModel[0].map((faces, person) =>
    faces.map((_, photo) => peopleByModel.map((people) => requireEmbedding(people[person][photo]))),
  )
}

const toRows = (setting: string, counter: TrialCounter): AccuracyRow[] =>
  [...counter]
    .toSorted(([a], [b]) => a.localeCompare(b))
    .map(([test, { count, total }]) => ({
      test: `${setting}. ${test}`,
      ours: `${((100 * count) / total).toFixed(2)}% (${count}/${total})`,
    }))

/** Runs `trials` with each model alone and, if `includeMixed` is set, on a site that is moving to the best one. */
async function measureRates(
  name: DatasetName,
  setting: string,
  trials: Trials,
  includeMixed: boolean = true,
): Promise<AccuracyRow[]> {
  const available = listAvailableDescriptors()
  const sites = available.map((descriptor) => [descriptor])
  if (includeMixed && available.length > 1) sites.push([available[0], available.at(-1)!])
  const rows = await Array.fromAsync(sites, async (descriptors) =>
    toRows(
      `${setting}, ${descriptors.join(' and ')}`,
      await trials(await loadPhotos(name, descriptors), descriptors),
    ),
  )
  return rows.flat()
}

export const accessControlGroup: AccuracyGroup = {
  // The margins were tuned on LFW's even-indexed people, so only the odd-indexed people are reported.
  async lfw() {
    const ambiguous = readAmbiguousLabels()
    const labels = (await loadPeople('lfw', listAvailableDescriptors()[0])).map(([{ label }]) => label)
    return measureRates(
      'lfw',
      '3,000 enrolled: four fifths of LFW, the rest synthetic',
      (people, descriptors) =>
        runDoorTrials(
          people,
          descriptors,
          3000,
          (person) => person % 2 === 1 && !ambiguous.has(labels[person]),
        ),
    )
  },
  london: () =>
    measureRates('london', 'Four fifths of London enrolled', (people, descriptors) =>
      runDoorTrials(people, descriptors, 0, () => true),
    ),
  nuaa: async () => toRows('NUAA', await runWebcamTrials()),
  'no turns, live': async () => toRows('NUAA, live', await runWebcamDoorTrials('bona-fide')),
  'no turns, prints': async () => toRows('NUAA, prints', await runWebcamDoorTrials('print')),
  duplicates: () =>
    measureRates(
      'lfw',
      "From an empty site, LFW's people with 8 or more photos",
      (people, descriptors) =>
        runEnrollmentSequence(
          people.filter((photos) => photos.length >= 8),
          descriptors,
        ),
      false,
    ),
}
