/** Adds, changes and removes a door's contacts, exit buttons and readers. */
import { randomUUID } from 'node:crypto'
import { quote, ServiceError } from '../../../core/index.ts'
import { clearAlarms, findActiveAlarm } from '../../alarms/alarms.ts'
import { recordEvent } from '../../audit/record.ts'
import type { Actor, Database, Site, Transaction } from '../../context.ts'
import { decryptLockConfig, requireDoor } from '../../policy/doors.ts'
import { requirePermission } from '../../policy/permissions.ts'
import { decryptJson, encryptJson } from '../../storage/integrations.ts'
import type { Tables } from '../../storage/schema.ts'
import { computeVersion, requireVersion } from '../../version.ts'
import { readDeviceState } from '../door-state.ts'
import { mergeStoredPassword, type Source } from '../locks/config.ts'
import { type Device, type DeviceConfig, deviceConfigSchema, type DeviceInput } from './schemas.ts'

type DeviceRow = Tables['devices']

/** A device with its decrypted configuration. Never send it to a client. */
export type ConfiguredDevice = Omit<DeviceRow, 'config'> & DeviceConfig

const MAX_DEVICES_PER_DOOR = 16

export const getDeviceAssociatedData = (id: string): string => `device:${id}`

export function decryptDevice(site: Site, { config, ...row }: DeviceRow): ConfiguredDevice {
  return { ...row, ...deviceConfigSchema.parse(decryptJson(site, config, getDeviceAssociatedData(row.id))) }
}

export const computeDeviceVersion = ({ kind, name, config }: DeviceRow): string =>
  computeVersion(kind, name, config.toBase64())

async function toDeviceView(site: Site, db: Database, row: DeviceRow): Promise<Device> {
  const {
    source: { password, ...source },
    ...device
  } = decryptDevice(site, row)
  const { active = null, changedAt = null } = await readDeviceState(db, row.id)
  const alarm = await findActiveAlarm(db, { kind: 'device-fault', subject: row.id })
  return {
    ...device,
    source: { ...source, hasPassword: Boolean(password) },
    active: active === null ? null : active === 1,
    changedAt,
    fault: alarm?.detail ?? null,
    version: computeDeviceVersion(row),
  }
}

export async function listDevices(site: Site, doorId: string): Promise<{ items: Device[] }> {
  await requireDoor(site.db, doorId)
  const query = site.db.selectFrom('devices').selectAll().where('doorId', '=', doorId)
  const rows = await query.orderBy('createdAt').orderBy('name').execute()
  return { items: await Promise.all(rows.map((row) => toDeviceView(site, site.db, row))) }
}

async function requireDevice(db: Database, doorId: string, id: string): Promise<DeviceRow> {
  const query = db
    .selectFrom('devices')
    .selectAll()
    .where((eb) => eb.and({ id, doorId }))
  const row = await query.executeTakeFirst()
  if (row) return row
  throw new ServiceError('not-found', 'This door has no such device. It may have been removed.')
}

/** Identifies the physical input of `source`. */
function getInputKey(source: Source): string {
  const { hostname, port } = new URL(source.url)
  const input = 'topic' in source ? source.topic : 'input' in source ? source.input : source.name
  return JSON.stringify([source.kind, hostname.toLowerCase(), port.replace(/^[18]883$/, ''), input])
}

async function validateDevice(
  site: Site,
  db: Database,
  { id, doorId }: DeviceRow,
  source: Source,
): Promise<void> {
  const others = await db.selectFrom('devices').selectAll().where('id', '!=', id).execute()
  if (others.filter((other) => other.doorId === doorId).length >= MAX_DEVICES_PER_DOOR)
    throw new ServiceError('invalid', `A door can have at most ${MAX_DEVICES_PER_DOOR} devices.`)
  // One card at a shared reader would otherwise unlock two doors.
  const duplicate = others.find(
    (other) => getInputKey(decryptDevice(site, other).source) === getInputKey(source),
  )
  if (duplicate) {
    const door = await requireDoor(db, duplicate.doorId)
    throw new ServiceError(
      'conflict',
      `${quote(duplicate.name)} at ${quote(door.name)} already uses this input. Give each device its own.`,
    )
  }
}

type Wiring = Pick<ConfiguredDevice, 'kind' | 'inverted' | 'source'>

/** Whether a device's stored state and alarms no longer apply to it. */
export const isRewired = (before: Wiring, after: Wiring): boolean =>
  before.kind !== after.kind ||
  before.inverted !== after.inverted ||
  getInputKey(before.source) !== getInputKey(after.source)

async function saveDevice(
  site: Site,
  trx: Transaction,
  actor: Actor,
  doorId: string,
  input: DeviceInput,
  before?: DeviceRow,
): Promise<Device> {
  const lock = decryptLockConfig(site, await requireDoor(trx, doorId))
  const { id = randomUUID(), createdAt = site.clock() } = before ?? {}
  const config = deviceConfigSchema.parse(input)
  const previous = before && decryptDevice(site, before)
  if (previous) config.source = mergeStoredPassword(config.source, previous.source, 'device')
  else if (lock.kind === config.source.kind && lock.url === config.source.url)
    config.source = mergeStoredPassword(config.source, lock, 'device')
  const { kind, name } = input
  const encrypted = encryptJson(site, config, getDeviceAssociatedData(id))
  const row = { id, doorId, kind, name, config: encrypted, createdAt }
  await validateDevice(site, trx, row, config.source)
  await trx
    .insertInto('devices')
    .values(row)
    .onConflict((on) => on.column('id').doUpdateSet(row))
    .execute()
  if (previous && isRewired(previous, { kind, ...config })) {
    await trx.deleteFrom('deviceStates').where('deviceId', '=', id).execute()
    await clearAlarms(site, trx, id)
  }
  const { source, ...settings } = config
  await recordEvent(site, trx, {
    kind: before ? 'device.changed' : 'device.added',
    actor,
    doorId,
    detail: { deviceId: id, name, kind, address: source.url, ...(kind === 'contact' && settings) },
  })
  return toDeviceView(site, trx, row)
}

/** A device on the same broker or relay as the door's lock inherits its password, unless `input` has one. */
export async function addDevice(
  site: Site,
  actor: Actor,
  doorId: string,
  input: DeviceInput,
): Promise<Device> {
  requirePermission(actor, 'doors:write')
  return site.write((trx) => saveDevice(site, trx, actor, doorId, input))
}

export async function replaceDevice(
  site: Site,
  actor: Actor,
  doorId: string,
  id: string,
  input: DeviceInput,
): Promise<Device> {
  requirePermission(actor, 'doors:write')
  return site.write(async (trx) => {
    const before = await requireDevice(trx, doorId, id)
    requireVersion(input.version, computeDeviceVersion(before), 'this device')
    return saveDevice(site, trx, actor, doorId, input, before)
  })
}

export async function removeDevice(site: Site, actor: Actor, doorId: string, id: string): Promise<void> {
  requirePermission(actor, 'doors:write')
  return site.write(async (trx) => {
    const { name, kind } = await requireDevice(trx, doorId, id)
    await clearAlarms(site, trx, id)
    await trx.deleteFrom('devices').where('id', '=', id).execute()
    await recordEvent(site, trx, {
      kind: 'device.removed',
      actor,
      doorId,
      detail: { deviceId: id, name, kind },
    })
  })
}
