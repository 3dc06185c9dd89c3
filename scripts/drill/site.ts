/** Creates the site that the drill runs on, and reads its database afterwards. */
import { randomUUID } from 'node:crypto'
import { beginSetup, completeSetup } from '../../src/access-control/accounts/setup.ts'
import { expireAttempts } from '../../src/access-control/attempts/abandon.ts'
import { decryptAttempt } from '../../src/access-control/attempts/token.ts'
import type { AuditVerification } from '../../src/access-control/audit/schemas.ts'
import { verifyAudit } from '../../src/access-control/audit/verify.ts'
import type { Actor, Site } from '../../src/access-control/context.ts'
import { createController } from '../../src/access-control/controllers/controllers.ts'
import { createControllerPairing } from '../../src/access-control/controllers/pairing.ts'
import { addDevice } from '../../src/access-control/devices/inputs/devices.ts'
import { createPairing, pairKiosk } from '../../src/access-control/devices/kiosks.ts'
import { lockConfigSchema } from '../../src/access-control/devices/locks/config.ts'
import { openSite, type SiteOptions } from '../../src/access-control/lifecycle/open.ts'
import {
  addCard,
  createGroup,
  createPerson,
  setExemption,
  setPin,
} from '../../src/access-control/people/index.ts'
import {
  createDoor,
  createDoorGroup,
  type DoorInput,
  setRules,
} from '../../src/access-control/policy/index.ts'
import type { ClipName } from '../../test/support/clips.ts'
import { enrollFaces } from './faces.ts'
import type { Observations } from './observations.ts'

export const PIN = '481902'
const SYSTEM_ACTOR: Actor = { kind: 'system' }
const ALL_WEEK = [{ days: [1, 2, 3, 4, 5, 6, 7], from: '00:00', to: '24:00' }]

const createSchedule = (mode: NonNullable<DoorInput['mode']>): DoorInput['modeSchedule'] => [
  { mode, windows: ALL_WEEK, onHolidays: true },
]

/** Doors are created from this list cyclically. A schedule overrides the default mode in both directions. */
const DOOR_SETTINGS = [
  ['confirmed', {}],
  ['card-only', { mode: 'card-only' }],
  ['card-and-pin', { mode: 'card-and-pin' }],
  ['face-only', { mode: 'face-only', acknowledgeFaceOnly: true }],
  ['camera-fallback', { cameraFallback: true }],
  ['card-only', { modeSchedule: createSchedule('card-only') }],
  ['confirmed', { mode: 'card-only', modeSchedule: createSchedule('confirmed') }],
  ['lockdown', { mode: 'card-only', lockdown: true }],
  ['face-only', { modeSchedule: createSchedule('face-only'), acknowledgeFaceOnly: true }],
] as const satisfies [string, Partial<DoorInput>][]

/** By controller. The second is shorter than some outages, so that its snapshot expires. */
const SNAPSHOT_SECONDS = [24 * 3600, 8]

/** The faces of the first people. The last of them is exempt from the face check. */
const FACES: readonly ClipName[] = ['woman', 'webcam', 'man', 'man']

export interface DrillPerson {
  readonly id: string
  readonly cards: readonly string[]
  /** The clip that they are enrolled with. */
  readonly face?: ClipName
  readonly isFaceExempt: boolean
  /** `expired` is a visitor whose pass has ended. */
  status: 'allowed' | 'suspended' | 'expired'
}

export interface DrillDoor {
  readonly id: string
  readonly kioskId: string
  readonly credential: string
  readonly kind: (typeof DOOR_SETTINGS)[number][0]
  readonly hasContact: boolean
  controllerId?: string
}

export interface ControllerRecord {
  readonly id: string
  readonly code: string
  readonly snapshotSeconds: number
}

export interface DrillSite {
  readonly people: readonly DrillPerson[]
  readonly doors: readonly DrillDoor[]
  readonly controllers: readonly ControllerRecord[]
  readonly administrator: { readonly username: string; readonly password: string }
  /** Kiosks do not receive an attempt's ID, so the drill decrypts `token` with the site's key. */
  getAttemptId(token: string): string
}

/** Of every eight people, one is suspended, and two are visitors, of whom one's pass has ended. */
async function addPerson(site: Site, groupId: string, index: number, face?: ClipName): Promise<DrillPerson> {
  const status = index % 8 === 7 ? 'suspended' : index % 8 === 6 ? 'expired' : 'allowed'
  const pass = { startsAt: Date.now() - 2 * 3_600_000, hours: status === 'expired' ? 1 : 48 }
  const { id } = await createPerson(site, SYSTEM_ACTOR, {
    name: `Person ${index}`,
    groupIds: [groupId],
    suspended: status === 'suspended',
    pass: index % 8 === 5 || status === 'expired' ? pass : null,
  })
  const cards = [`${100_000 + index}`, `${200_000 + index}`]
  for (const card of cards) await addCard(site, SYSTEM_ACTOR, id, { card })
  await setPin(site, SYSTEM_ACTOR, id, { pin: PIN })
  const isFaceExempt = index === FACES.length - 1
  if (isFaceExempt)
    await setExemption(site, SYSTEM_ACTOR, id, 'face-check', { validUntil: '2999-01-01', reason: 'other' })
  return { id, cards, face, isFaceExempt, status }
}

/** Every other door has its rule from a door group. */
async function addDoors(site: Site, groupId: string, brokerUrl: string, count: number): Promise<DrillDoor[]> {
  const lock = lockConfigSchema.parse({ kind: 'mqtt', url: brokerUrl, discovery: false })
  const rules = [{ groupId, windows: ALL_WEEK }]
  const doors: DrillDoor[] = []
  for (let i = 0; i < count; i++) {
    const [kind, settings] = DOOR_SETTINGS[i % DOOR_SETTINGS.length]
    const { id } = await createDoor(site, SYSTEM_ACTOR, { name: `Door ${i}`, lock, ...settings })
    if (i % 2 === 0) await setRules(site, SYSTEM_ACTOR, id, { rules })
    const { kioskId, credential } = await pairKiosk(site, await createPairing(site, SYSTEM_ACTOR, id))
    if (kind === 'camera-fallback')
      await site.write((trx) =>
        trx.updateTable('kiosks').set({ cameraFailedAt: site.clock() }).where('doorId', '=', id).execute(),
      )
    // Each contact has its own connection, so only the first doors of the servers and of each controller get one.
    const hasContact = i < 3 * DOOR_SETTINGS.length && (kind === 'card-only' || kind === 'lockdown')
    const source = { kind: 'mqtt', url: brokerUrl, topic: `contacts/${id}` } as const
    if (hasContact) await addDevice(site, SYSTEM_ACTOR, id, { kind: 'contact', name: 'Contact', source })
    doors.push({ id, kioskId, credential, kind, hasContact })
  }
  const doorIds = doors.flatMap(({ id }, i) => (i % 2 === 1 ? id : []))
  await createDoorGroup(site, SYSTEM_ACTOR, { name: 'Odd doors', doorIds, rules })
  return doors
}

/** Deals whole cycles of `DOOR_SETTINGS` to the servers and to each of `count` controllers in turn. */
async function addControllers(site: Site, doors: DrillDoor[], count: number): Promise<ControllerRecord[]> {
  return Array.fromAsync(SNAPSHOT_SECONDS.slice(0, count), async (snapshotSeconds, index) => {
    const ownDoors = doors.filter((_, i) => Math.floor(i / DOOR_SETTINGS.length) % (count + 1) === index + 1)
    const input = { name: `Controller ${index}`, doorIds: ownDoors.map((door) => door.id), snapshotSeconds }
    const { id } = await createController(site, SYSTEM_ACTOR, input)
    for (const door of ownDoors) door.controllerId = id
    return { id, snapshotSeconds, code: (await createControllerPairing(site, SYSTEM_ACTOR, id)).code }
  })
}

/** Creates `personCount` people and as many doors. `withFaces` enrolls the first people from the public clips. */
export async function createDrillSite(
  location: SiteOptions,
  brokerUrl: string,
  {
    personCount,
    controllerCount,
    withFaces,
  }: { personCount: number; controllerCount: number; withFaces: boolean },
): Promise<DrillSite> {
  const site = await openSite(location)
  try {
    const administrator = { username: 'drill', password: randomUUID() }
    await completeSetup(site, { ...administrator, token: (await beginSetup(site))! })
    const { id: groupId } = await createGroup(site, SYSTEM_ACTOR, { name: 'Everyone' })
    const people: DrillPerson[] = []
    for (let i = 0; i < personCount; i++)
      people.push(await addPerson(site, groupId, i, withFaces ? FACES[i] : undefined))
    if (withFaces) await enrollFaces(site, { kind: 'account', id: 'drill', role: 'administrator' }, people)
    const doors = await addDoors(site, groupId, brokerUrl, personCount)
    const controllers = await addControllers(site, doors, controllerCount)
    return {
      people,
      doors,
      controllers,
      administrator,
      getAttemptId: (token) => decryptAttempt(site, token)!.id,
    }
  } finally {
    await site.close()
  }
}

/** Opens the site an hour ahead, so that the attempts that are still open expire and are logged. */
export async function readSiteRecords(
  location: SiteOptions,
): Promise<Pick<Observations, 'log'> & { chain: AuditVerification }> {
  const site = await openSite({ ...location, clock: () => Date.now() + 3_600_000 })
  try {
    await expireAttempts(site)
    const log = await site.db.selectFrom('audit').selectAll().orderBy('seq').execute()
    return { log, chain: await verifyAudit(site) }
  } finally {
    await site.close()
  }
}
