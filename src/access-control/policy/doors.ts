import { randomUUID } from 'node:crypto'
import { quote, ServiceError } from '../../core/index.ts'
import { recordEvent } from '../audit/record.ts'
import type { Actor, Database, Site } from '../context.ts'
import { deleteKiosks } from '../devices/delete-kiosks.ts'
import { parseLockFailure, recordLockResult } from '../devices/lock-state.ts'
import {
  type LockConfig,
  lockConfigSchema,
  mergeStoredPassword,
  redactLockConfig,
} from '../devices/locks/config.ts'
import type { LockController } from '../devices/locks/lock-controller.ts'
import { revokeLinks } from '../links.ts'
import { compareByName } from '../people/groups.ts'
import { incrementRevision } from '../people/revision.ts'
import type { Tables } from '../storage/schema.ts'
import { computeVersion, requireVersion } from '../version.ts'
import { getDefaultHeadTurns, resolveHeadTurns } from './head-turns.ts'
import { listDoorModes, parseDoorModes } from './modes.ts'
import { requirePermission } from './permissions.ts'
import type { Door, DoorChange, DoorInput, LockTest } from './schemas.ts'

export type DoorRow = Tables['doors']

/** The editable columns, apart from `lockdown`, which has its own audit events. */
const SETTING_COLUMNS = [
  'name',
  'mode',
  'modeSchedule',
  'cameraFallback',
  'headTurns',
  'unlockSeconds',
  'lock',
] as const

const createDoorNotFoundError = (): ServiceError =>
  new ServiceError('not-found', 'There is no such door. It may have been deleted.')

export const getLockAssociatedData = ({ id }: Pick<DoorRow, 'id'>): string => `lock:${id}`

function encryptLockConfig(site: Site, id: string, config: LockConfig): Uint8Array {
  return site.keys.encrypt(Buffer.from(JSON.stringify(config)), getLockAssociatedData({ id }))
}

/** Returns the lock's configuration including its password. Never send it to a client. */
export function decryptLockConfig(site: Site, { id, lock }: Pick<DoorRow, 'id' | 'lock'>): LockConfig {
  return lockConfigSchema.parse(
    JSON.parse(Buffer.from(site.keys.decrypt(lock, getLockAssociatedData({ id }))).toString()),
  )
}

export async function requireDoor(db: Database, id: string): Promise<DoorRow> {
  const row = await db.selectFrom('doors').selectAll().where('id', '=', id).executeTakeFirst()
  if (!row) throw createDoorNotFoundError()
  return row
}

/**
 * Lists every door that is served here with its lock configuration, so that connections can be opened before the first attempt.
 */
export async function listLocks(site: Site): Promise<{ id: string; name: string; config: LockConfig }[]> {
  const rows = await site.db
    .selectFrom('doors')
    .select(['id', 'name', 'lock'])
    .where('controllerId', 'is', null)
    .execute()
  return rows.map((row) => ({ id: row.id, name: row.name, config: decryptLockConfig(site, row) }))
}

/** Hashes the lock's ciphertext, so that the version covers its password without revealing it. */
const computeDoorVersion = (row: DoorRow): string =>
  computeVersion(
    ...SETTING_COLUMNS.map((column) => (column === 'lock' ? row.lock.toBase64() : row[column])),
    row.lockdown,
  )

async function readDoors(site: Site, db: Database, id?: string): Promise<Door[]> {
  const rows = await db
    .selectFrom('doors')
    .selectAll()
    .select((eb) => [
      eb.selectFrom('rules').select(eb.fn.countAll().as('n')).whereRef('doorId', '=', 'doors.id').as('rules'),
      eb
        .selectFrom('doorGroupMembers')
        .innerJoin('doorGroupRules', 'doorGroupRules.doorGroupId', 'doorGroupMembers.doorGroupId')
        .select(eb.fn.countAll().as('n'))
        .whereRef('doorId', '=', 'doors.id')
        .as('inheritedRules'),
      eb
        .selectFrom('kiosks')
        .select(eb.fn.countAll().as('n'))
        .whereRef('doorId', '=', 'doors.id')
        .as('kiosks'),
      eb
        .selectFrom('kiosks')
        .select(eb.fn.countAll().as('n'))
        .where('cameraFailedAt', 'is not', null)
        .whereRef('doorId', '=', 'doors.id')
        .as('failedCameras'),
    ])
    .$if(id !== undefined, (query) => query.where('id', '=', id!))
    .execute()
  if (id !== undefined && rows.length === 0) throw createDoorNotFoundError()
  return rows.sort(compareByName).map(({ inheritedRules, ...row }) => ({
    ...row,
    ...parseDoorModes(row),
    cameraFallback: row.cameraFallback === 1,
    lockdown: row.lockdown === 1,
    lock: redactLockConfig(decryptLockConfig(site, row)),
    lockFailure: parseLockFailure(row.lockFailure),
    version: computeDoorVersion(row),
    rules: Number(row.rules) + Number(inheritedRules),
    kiosks: Number(row.kiosks),
    failedCameras: Number(row.failedCameras),
  }))
}

export async function listDoors(site: Site): Promise<{ items: Door[] }> {
  return { items: await readDoors(site, site.db) }
}

export async function getDoor(site: Site, id: string): Promise<Door> {
  return (await readDoors(site, site.db, id))[0]
}

/** Validates `change` and returns the resulting row, without writing it. */
async function applyDoorChange(
  site: Site,
  db: Database,
  before: DoorRow,
  change: DoorChange,
): Promise<DoorRow> {
  const { id } = before
  const { name = before.name, mode = before.mode, unlockSeconds = before.unlockSeconds } = change
  const modeSchedule = change.modeSchedule ? JSON.stringify(change.modeSchedule) : before.modeSchedule
  const isEverFaceOnly = (door: Pick<DoorRow, 'mode' | 'modeSchedule'>): boolean =>
    listDoorModes(parseDoorModes(door)).includes('face-only')
  if (isEverFaceOnly({ mode, modeSchedule }) && !isEverFaceOnly(before) && !change.acknowledgeFaceOnly) {
    throw new ServiceError(
      'invalid',
      'A face-only door asks for no card or PIN, so a look-alike, a mask or a good video may open it. ' +
        'Read its expected error rates, and acknowledge this choice (acknowledgeFaceOnly).',
    )
  }
  const others = await db.selectFrom('doors').select('name').where('id', '!=', id).execute()
  if (others.some((other) => other.name.toLowerCase() === name.toLowerCase())) {
    throw new ServiceError('conflict', `There is already a door ${quote(name)}. Choose another name.`)
  }
  const lock = change.lock
    ? encryptLockConfig(site, id, mergeStoredPassword(change.lock, decryptLockConfig(site, before)))
    : before.lock
  return {
    ...before,
    name,
    mode,
    modeSchedule,
    cameraFallback: (change.cameraFallback ?? before.cameraFallback) ? 1 : 0,
    headTurns: resolveHeadTurns(mode, before.headTurns, change.headTurns),
    unlockSeconds,
    lock,
    lockdown: (change.lockdown ?? before.lockdown) ? 1 : 0,
  }
}

function toDoorAuditDetail(door: Door): Record<string, unknown> {
  const { name, mode, modeSchedule, cameraFallback, headTurns, unlockSeconds, lock } = door
  return {
    name,
    mode,
    ...(modeSchedule.length > 0 && { modeSchedule }),
    ...(cameraFallback && { cameraFallback }),
    headTurns,
    unlockSeconds,
    lock: lock.kind,
    ...('url' in lock && { address: lock.url }),
  }
}

/** A new door has no rules, so it admits no one. */
export async function createDoor(site: Site, actor: Actor, input: DoorInput): Promise<Door> {
  requirePermission(actor, 'doors:write')
  return site.write(async (trx) => {
    const id = randomUUID()
    const lock = encryptLockConfig(site, id, { kind: 'simulated' })
    const defaults: DoorRow = {
      id,
      name: input.name,
      mode: 'confirmed',
      modeSchedule: '[]',
      cameraFallback: 0,
      headTurns: getDefaultHeadTurns(),
      lockdown: 0,
      unlockSeconds: 5,
      lock,
      lockFailure: null,
      controllerId: null,
      createdAt: site.clock(),
    }
    await trx
      .insertInto('doors')
      .values(await applyDoorChange(site, trx, defaults, input))
      .execute()
    const [door] = await readDoors(site, trx, id)
    await recordEvent(site, trx, {
      kind: 'door.created',
      actor,
      doorId: id,
      detail: { ...toDoorAuditDetail(door), lockdown: door.lockdown },
    })
    return door
  })
}

export async function updateDoor(site: Site, actor: Actor, id: string, change: DoorChange): Promise<Door> {
  requirePermission(actor, 'doors:write')
  return site.write(async (trx) => {
    const before = await requireDoor(trx, id)
    requireVersion(change.version, computeDoorVersion(before), 'this door')
    const after = await applyDoorChange(site, trx, before, change)
    const { lockdown } = after
    await trx
      .updateTable('doors')
      .set({ ...Object.fromEntries(SETTING_COLUMNS.map((column) => [column, after[column]])), lockdown })
      .where('id', '=', id)
      .execute()
    const [door] = await readDoors(site, trx, id)
    if (SETTING_COLUMNS.some((column) => after[column] !== before[column])) {
      await recordEvent(site, trx, {
        kind: 'door.changed',
        actor,
        doorId: id,
        detail: toDoorAuditDetail(door),
      })
    }
    if (lockdown !== before.lockdown) {
      await recordEvent(site, trx, {
        kind: lockdown ? 'lockdown.started' : 'lockdown.ended',
        actor,
        doorId: id,
      })
    }
    return door
  })
}

/** Tests only the saved configuration, so that a test cannot reach an address that an unlock would not. */
export async function testLock(
  site: Site,
  locks: Pick<LockController, 'test'>,
  actor: Actor,
  doorId: string,
): Promise<LockTest> {
  requirePermission(actor, 'doors:write')
  const { outcome, detail } = await locks.test(decryptLockConfig(site, await requireDoor(site.db, doorId)))
  await site.write((trx) => recordLockResult(site, trx, 'test', { outcome, detail }, { actor, doorId }))
  return { outcome, detail }
}

/** Also deletes the door's rules and pairing codes, and revokes its kiosks. */
export async function deleteDoor(site: Site, actor: Actor, id: string): Promise<void> {
  requirePermission(actor, 'doors:write')
  return site.write(async (trx) => {
    const { name } = await requireDoor(trx, id)
    await deleteKiosks(site, trx, actor, { doorId: id })
    await trx.deleteFrom('rules').where('doorId', '=', id).execute()
    await revokeLinks(trx, 'pairing', id)
    await trx.deleteFrom('doors').where('id', '=', id).execute()
    await incrementRevision(trx)
    await recordEvent(site, trx, { kind: 'door.deleted', actor, doorId: id, detail: { name } })
  })
}
