/**
 * Open-set identification in galleries of every size, for each embedding network that is installed. The profiles were
 * measured on the even-indexed people of LFW and London, so only the odd-indexed people are probes.
 */
import { createSeededRandom, type Random } from '../../src/core/random.ts'
import type { LabelledFace } from '../../src/recognition/face.ts'
import { listAvailableDescriptors } from '../../src/workflows/embedding-models.ts'
import { facespace } from '../built.ts'
import type { DatasetName } from '../data.ts'
import { loadPeople, type Person, readAmbiguousLabels, shuffleByRandomKey } from './people.ts'
import { type AccuracyGroup, type AccuracyRow, formatRate } from './rows.ts'

const LARGE_GALLERY = { size: 3000, falseAccept: 0.001 }
/** The number of real embeddings that are mixed into one synthetic person, enough that it resembles none of them. */
const MIXTURE_SIZE = 500

const formatSmallRate = (count: number, total: number): string =>
  `${((100 * count) / total).toFixed(2)}% (${count}/${total})`

async function loadDistinctPeople(
  name: DatasetName,
  descriptor: string,
): Promise<{ person: Person; isProbe: boolean }[]> {
  const ambiguous = readAmbiguousLabels()
  return (await loadPeople(name, descriptor))
    .map((person, index) => ({ person, isProbe: name === 'nuaa' || index % 2 === 1 }))
    .filter(({ person }) => !ambiguous.has(person[0].label))
}

/** Enrolls `gallerySize` random people from one photo each, `splitCount` times, with the default threshold. */
async function measureGallery(
  descriptor: string,
  [name, gallerySize, splitCount]: readonly [DatasetName, number, number],
): Promise<AccuracyRow[]> {
  const people = await loadDistinctPeople(name, descriptor)
  const probes = people.flatMap(({ person, isProbe }) => (isProbe ? person : []))
  const random = createSeededRandom(gallerySize)
  const count = { genuine: 0, recognized: 0, impostors: 0, admitted: 0 }
  for (let split = 0; split < splitCount; split++) {
    const chosen = shuffleByRandomKey(people, random).slice(0, gallerySize)
    const enrolled = new Set(chosen.map(({ person }) => shuffleByRandomKey(person, random)[0]))
    const model = facespace.train([...enrolled], { method: 'neural' })
    const faces = probes.filter((face) => !enrolled.has(face))
    for (const [i, { label }] of facespace.identify(model, faces).entries()) {
      const isGenuine = model.gallery.indexOf(faces[i].label) >= 0
      count[isGenuine ? 'genuine' : 'impostors']++
      if (isGenuine ? label === faces[i].label : label !== null)
        count[isGenuine ? 'recognized' : 'admitted']++
    }
  }
  const setting = `${descriptor}, ${name}, ${gallerySize} enrolled, ${splitCount} splits`
  return [
    { test: `${setting}: recognised`, ours: formatRate(count.recognized, count.genuine) },
    { test: `${setting}: impostors admitted at 1%`, ours: formatSmallRate(count.admitted, count.impostors) },
  ]
}

/** A person drawn from a nearly Gaussian distribution with the mean and covariance of the embeddings of `faces`. */
function synthesizePerson(
  faces: readonly LabelledFace[],
  mean: Float32Array,
  label: string,
  random: Random,
): LabelledFace {
  const embedding = mean.slice()
  for (let i = 0; i < MIXTURE_SIZE; i++) {
    const weight = (random() < 0.5 ? -1 : 1) / Math.sqrt(MIXTURE_SIZE)
    faces[Math.floor(random() * faces.length)].embedding!.forEach(
      (value, j) => (embedding[j] += weight * (value - mean[j])),
    )
  }
  return { ...faces[0], label, embedding }
}

/** Enrolls all of LFW and London. A probe is an impostor's trial against everyone but its own person. */
async function measureLargeGallery(descriptor: string, photoCount: number): Promise<AccuracyRow[]> {
  const people = [
    ...(await loadDistinctPeople('lfw', descriptor)),
    ...(await loadDistinctPeople('london', descriptor)),
  ]
  const firstFaces = people.map(({ person }) => person[0])
  const mean = firstFaces[0].embedding!.map(
    (_, j) => firstFaces.reduce((sum, face) => sum + face.embedding![j], 0) / people.length,
  )
  const random = createSeededRandom(photoCount)
  const synthetic = Array.from({ length: LARGE_GALLERY.size - people.length }, (_, i) =>
    synthesizePerson(firstFaces, mean, `synthetic ${i}`, random),
  )
  const enrolled = new Set([...people.flatMap(({ person }) => person.slice(0, photoCount)), ...synthetic])
  const model = facespace.train([...enrolled], { method: 'neural', falseAccept: LARGE_GALLERY.falseAccept })
  const probes = people.flatMap(({ person, isProbe }) => (isProbe ? person : []))
  const trials = facespace
    .identify(model, probes, { candidates: 2 })
    .map(({ label, candidates, threshold }, i) => ({
      isNew: !enrolled.has(probes[i]),
      isRecognized: label === probes[i].label,
      isAdmitted: candidates.some((other) => other.label !== probes[i].label && other.distance <= threshold),
    }))
  const genuine = trials.filter(({ isNew }) => isNew)
  const setting = `${descriptor}, ${people.length} real and ${synthetic.length} synthetic people from up to ${photoCount} photos`
  return [
    {
      test: `${setting}: recognised`,
      ours: formatRate(genuine.filter((trial) => trial.isRecognized).length, genuine.length),
    },
    {
      test: `${setting}: impostors admitted at 0.1%`,
      ours: formatSmallRate(trials.filter((trial) => trial.isAdmitted).length, trials.length),
    },
  ]
}

async function measureEachNetwork<Setting>(
  settings: readonly Setting[],
  measure: (descriptor: string, setting: Setting) => Promise<AccuracyRow[]>,
): Promise<AccuracyRow[]> {
  const rows: AccuracyRow[] = []
  for (const descriptor of listAvailableDescriptors())
    for (const setting of settings) rows.push(...(await measure(descriptor, setting)))
  return rows
}

export const galleriesGroup: AccuracyGroup = {
  'among 3,000': () => measureEachNetwork([3, 1], measureLargeGallery),
  sizes: () =>
    measureEachNetwork(
      [
        ['lfw', 1, 60],
        ['lfw', 10, 30],
        ['lfw', 100, 10],
        ['lfw', 1000, 5],
        ['london', 1, 200],
        ['london', 10, 100],
        ['london', 50, 100],
        ['nuaa', 1, 70],
        ['nuaa', 4, 70],
      ] as const,
      measureGallery,
    ),
}
