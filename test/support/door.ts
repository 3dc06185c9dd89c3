/**
 * A test site with a door, and fake faces that need no neural network: a fake image is JSON that lists its
 * faces.
 */
import {
  type AttemptStep,
  confirmAttempt,
  startAttempt,
  submitFrame,
} from '../../src/access-control/attempts/index.ts'
import { authenticateKiosk, createPairing, pairKiosk } from '../../src/access-control/devices/kiosks.ts'
import type { UnlockCommand } from '../../src/access-control/devices/locks/index.ts'
import { enrollPerson } from '../../src/access-control/enrollment/index.ts'
import type { FrameReader } from '../../src/access-control/faces/frame-reader.ts'
import { GalleryCache } from '../../src/access-control/faces/index.ts'
import { setCard } from '../../src/access-control/people/cards.ts'
import { CONSENT_VERSION, recordConsent } from '../../src/access-control/people/consent.ts'
import { createGroup } from '../../src/access-control/people/groups.ts'
import { createPerson } from '../../src/access-control/people/people.ts'
import { setPin } from '../../src/access-control/people/pins.ts'
import { createDoor } from '../../src/access-control/policy/doors.ts'
import { setRules } from '../../src/access-control/policy/rules.ts'
import { InputError } from '../../src/core/errors.ts'
import { createSeededRandom, sampleGaussian } from '../../src/core/random.ts'
import { quantizeEmbedding } from '../../src/face/embedding/embedding.ts'
import type { QualityProblem } from '../../src/face/face.ts'
import { advanceLivenessSession, type FrameRequest } from '../../src/face/liveness/session.ts'
import { bundledEmbeddingModel } from '../../src/workflows/embedding-models.ts'
import { type AlignedFace, DEFAULT_ALIGNED_SIZE } from '../../src/workflows/extract-faces.ts'
import { administrator, createTestSite } from './site.ts'

type FakeFace = {
  who: number
  /** The identity that the bundled model sees, if it confuses `who` with someone else. */
  bundledWho?: number
  yaw?: number
  take?: number
  size?: number
  brightness?: number
  problems?: QualityProblem[]
  /** The passive liveness score, or 'error'. Without it, the network is not installed. `take` is the frame's hash. */
  score?: number | 'error'
}

/**
 * Similar to real embeddings. Impostor and genuine distances are about 0.15 and 0.01 for the bundled model, and about
 * 1 and 0.05 for another.
 */
export function createFakeEmbedding(who: number, take = 0, descriptor = bundledEmbeddingModel.id) {
  const [length, offset] = descriptor === bundledEmbeddingModel.id ? [128, 1] : [512, 0]
  const [personRandom, imageRandom] = [
    createSeededRandom(who + 1),
    createSeededRandom(1e6 + 100 * who + take),
  ]
  const values = Array.from(
    { length },
    () => offset + 0.42 * sampleGaussian(personRandom) + 0.1 * sampleGaussian(imageRandom),
  )
  return quantizeEmbedding(descriptor, values)
}

/** Random landmarks with level eyes, rotated by `yaw` degrees. */
function createFakeMesh(yaw: number) {
  const random = createSeededRandom(1)
  const points = Array.from({ length: 468 }, () => [random(), random(), random()].map((v) => 100 * (v - 0.5)))
  const fixed = { 33: [-40, -20], 133: [-15, -20], 362: [15, -20], 263: [40, -20], 9: [0, -35], 0: [0, 35] }
  for (const [index, [x, y]] of Object.entries(fixed)) points[+index] = [x, y, 0]
  const [cos, sin] = [Math.cos((yaw * Math.PI) / 180), Math.sin((yaw * Math.PI) / 180)]
  return Float32Array.from(
    points.flatMap(([x, y, z]) => [200 + x * cos - z * sin, 200 + y, x * sin + z * cos]),
  )
}

const ALIGNED_IMAGE = {
  ...DEFAULT_ALIGNED_SIZE,
  channels: 1,
  data: Uint8Array.from(
    { length: DEFAULT_ALIGNED_SIZE.width * DEFAULT_ALIGNED_SIZE.height },
    (_, i) => 37 * i,
  ),
}

export const createFakeImage = (...faces: FakeFace[]) => Buffer.from(JSON.stringify(faces))
export const createFakePhotos = (who: number) =>
  [1, 2, 3].map((take) => createFakeImage({ who, take }).toString('base64'))

function parseFakeFaces(bytes: Uint8Array) {
  if (bytes[0] !== 0x5b) throw new InputError('This is no picture.')
  return (JSON.parse(Buffer.from(bytes).toString()) as FakeFace[]).map((fake) => {
    const { yaw = 0, size = 200, brightness = 0.5, problems = [] } = fake
    return {
      fake,
      picture: ALIGNED_IMAGE,
      box: { x: 0, y: 0, width: size, height: size },
      mesh: createFakeMesh(yaw),
      pose: { yaw, pitch: 0, roll: 0 },
      quality: { brightness, problems },
    } as unknown as AlignedFace & { fake: FakeFace }
  })
}

const embedFakeFace = ({ who, bundledWho = who, take }: FakeFace, descriptor: string) =>
  createFakeEmbedding(descriptor === bundledEmbeddingModel.id ? bundledWho : who, take, descriptor)

async function evaluateFakeFrame(bytes: Uint8Array, request: FrameRequest) {
  const faces = parseFakeFaces(bytes)
  const frame = {
    width: 640,
    detectFaces: async () => faces,
    trackFace: async () => faces[0],
    async scoreLiveness({ fake: { score, take = 0 } }) {
      if (score === 'error') throw new Error('The network is damaged.')
      return score === undefined ? undefined : { score, hash: take, thresholds: { live: 0.5, spoof: 0.1 } }
    },
    embedFace: async ({ fake }, descriptor) => embedFakeFace(fake, descriptor),
  }
  return advanceLivenessSession(frame, request)
}

export const fakeFrameReader: FrameReader = {
  evaluateFrame: evaluateFakeFrame,
  detectFaces: async (bytes) => parseFakeFaces(bytes),
  async embedPhoto(bytes, descriptors) {
    const faces = parseFakeFaces(bytes)
    return {
      faces,
      embeddings: faces.length > 0 ? descriptors.map((id) => embedFakeFace(faces[0].fake, id)) : [],
    }
  },
}

export const PIN = '482913'
export const YAW = { centre: 0, left: 20, right: -20 }

/** The site has one group, which may enter on weekdays from 09:00 to 17:00. */
export async function createTestDoor(frames: FrameReader = fakeFrameReader) {
  const site = await createTestSite()
  const unlocks: UnlockCommand[] = []
  const errors: unknown[] = []
  const services = {
    frames: { ...frames },
    galleries: new GalleryCache(site),
    locks: {
      unlock: async (command: UnlockCommand) => (
        unlocks.push(command),
        { outcome: 'sent' as const, detail: 'Taken.' }
      ),
      publishEvent: async () => {},
    },
    onError: (error: unknown) => void errors.push(error),
  }
  const group = await createGroup(site, administrator, { name: 'Staff' })

  async function addDoor(name: string) {
    const door = await createDoor(site, administrator, { name })
    const windows = [{ days: [1, 2, 3, 4, 5], from: '09:00', to: '17:00' }]
    await setRules(site, administrator, door.id, {
      rules: [{ groupId: group.id, windows, onHolidays: false }],
    })
    const { credential } = await pairKiosk(site, await createPairing(site, administrator, door.id))
    return { door, kiosk: (await authenticateKiosk(site, credential))! }
  }
  const { door, kiosk } = await addDoor('Front')

  /** The person's card number is `C` followed by `who`. */
  async function addPerson(
    who: number,
    { consent = true, face = consent, member = true }: Record<string, boolean> = {},
  ) {
    const { id } = await createPerson(site, administrator, {
      name: `Person ${who}`,
      groupIds: member ? [group.id] : [],
    })
    await setCard(site, administrator, id, { card: `C${who}` })
    await setPin(site, administrator, id, { pin: PIN })
    if (consent) await recordConsent(site, administrator, id, { version: CONSENT_VERSION })
    if (face) await enrollPerson(site, services, administrator, id, { photos: createFakePhotos(who) })
    return id
  }

  const start = (card?: string) => startAttempt(site, services, kiosk, { card })
  const send = (step: AttemptStep, frame: Uint8Array) =>
    submitFrame(site, services, kiosk, { token: step.token!, frame })
  const confirm = (step: AttemptStep, input: { card?: string; pin?: string }) =>
    confirmAttempt(site, services, kiosk, { token: step.token!, ...input })

  /** Follows the prompts until the challenge ends. */
  async function perform(step: AttemptStep, who: number | ((step: AttemptStep) => Uint8Array)) {
    while (step.state === 'challenge') {
      site.advance(200)
      step = await send(
        step,
        typeof who === 'number' ? createFakeImage({ who, yaw: YAW[step.prompt!] }) : who(step),
      )
    }
    return step
  }

  const events = (...kinds: string[]) =>
    site.db.selectFrom('audit').selectAll().where('kind', 'in', kinds).orderBy('seq').execute()
  const reasons = async () =>
    (await events('entry.decided', 'entry.token-refused')).map(({ reason }) => reason)
  const attempt = async (who: number, card?: string) => perform(await start(card), who)
  return {
    site,
    services,
    unlocks,
    errors,
    group,
    door,
    kiosk,
    addDoor,
    addPerson,
    start,
    send,
    confirm,
    perform,
    attempt,
    events,
    reasons,
  }
}
