/** The server's records of its controllers. */
import { randomUUID } from 'node:crypto'
import { quote, ServiceError } from '../../core/index.ts'
import { clearAlarms } from '../alarms/alarms.ts'
import { recordEvent } from '../audit/record.ts'
import type { Actor, Database, Site, Transaction } from '../context.ts'
import { revokeLinks } from '../links.ts'
import { compareByName } from '../people/groups.ts'
import { requireDoor } from '../policy/doors.ts'
import { requirePermission } from '../policy/permissions.ts'
import type { Tables } from '../storage/schema.ts'
import { resetDoorState } from './alarms.ts'
import {
  type Controller,
  type ControllerChange,
  type ControllerInput,
  DEFAULT_SNAPSHOT_SECONDS,
} from './schemas.ts'
import { getControllerStatus } from './status.ts'

type ControllerRow = Tables['controllers']

export async function requireController(db: Database, id: string): Promise<ControllerRow> {
  const row = await db.selectFrom('controllers').selectAll().where('id', '=', id).executeTakeFirst()
  if (!row) throw new ServiceError('not-found', 'There is no such controller. It may have been deleted.')
  return row
}

async function toController(site: Site, db: Database, row: ControllerRow): Promise<Controller> {
  const { id, name, snapshotSeconds, url, pairedAt, lastSeenAt, snapshotExpiresAt } = row
  const doors = await db.selectFrom('doors').select(['id', 'name']).where('controllerId', '=', id).execute()
  const status = getControllerStatus(row, site.clock())
  return {
    id,
    name,
    doors: doors.sort(compareByName),
    snapshotSeconds,
    status,
    url,
    pairedAt,
    lastSeenAt,
    snapshotExpiresAt,
  }
}

export async function listControllers(site: Site, actor: Actor): Promise<{ items: Controller[] }> {
  requirePermission(actor, 'controllers:read')
  const rows = await site.db.selectFrom('controllers').selectAll().execute()
  return { items: await Array.fromAsync(rows.sort(compareByName), (row) => toController(site, site.db, row)) }
}

/** Makes `doorIds` the doors of the controller. Its other doors return to the server. */
async function assignDoors(
  site: Site,
  trx: Transaction,
  actor: Actor,
  { id: controllerId, name }: ControllerRow,
  doorIds: readonly string[],
): Promise<void> {
  const rows = await trx.selectFrom('doors').select('id').where('controllerId', '=', controllerId).execute()
  const [before, after] = [new Set(rows.map(({ id }) => id)), new Set(doorIds)]
  for (const doorId of before.symmetricDifference(after)) {
    const door = await requireDoor(trx, doorId)
    const isAssigned = after.has(doorId)
    if (isAssigned && door.controllerId !== null) {
      const other = await requireController(trx, door.controllerId)
      throw new ServiceError(
        'conflict',
        `${quote(door.name)} is served by the controller ${quote(other.name)}. Remove it there first.`,
      )
    }
    await trx
      .updateTable('doors')
      .set({ controllerId: isAssigned ? controllerId : null })
      .where('id', '=', doorId)
      .execute()
    await resetDoorState(site, trx, doorId)
    const kind = isAssigned ? 'controller.door-added' : 'controller.door-removed'
    await recordEvent(site, trx, { kind, actor, doorId, detail: { controllerId, name } })
  }
}

async function requireUnusedName(db: Database, { id, name }: ControllerRow): Promise<void> {
  const others = await db.selectFrom('controllers').select('name').where('id', '!=', id).execute()
  if (others.some((other) => other.name.toLowerCase() === name.toLowerCase()))
    throw new ServiceError('conflict', `There is already a controller ${quote(name)}. Choose another name.`)
}

export async function createController(
  site: Site,
  actor: Actor,
  input: ControllerInput,
): Promise<Controller> {
  requirePermission(actor, 'controllers:write')
  const { name, snapshotSeconds = DEFAULT_SNAPSHOT_SECONDS, doorIds = [] } = input
  return site.write(async (trx) => {
    const row = await trx
      .insertInto('controllers')
      .values({ id: randomUUID(), name, snapshotSeconds, createdAt: site.clock() })
      .returningAll()
      .executeTakeFirstOrThrow()
    await requireUnusedName(trx, row)
    await recordEvent(site, trx, {
      kind: 'controller.created',
      actor,
      detail: { controllerId: row.id, name, snapshotSeconds },
    })
    await assignDoors(site, trx, actor, row, doorIds)
    return toController(site, trx, row)
  })
}

export async function updateController(
  site: Site,
  actor: Actor,
  id: string,
  change: ControllerChange,
): Promise<Controller> {
  requirePermission(actor, 'controllers:write')
  return site.write(async (trx) => {
    const before = await requireController(trx, id)
    const { name = before.name, snapshotSeconds = before.snapshotSeconds, doorIds } = change
    const row = { ...before, name, snapshotSeconds }
    await requireUnusedName(trx, row)
    if (name !== before.name || snapshotSeconds !== before.snapshotSeconds) {
      await trx.updateTable('controllers').set({ name, snapshotSeconds }).where('id', '=', id).execute()
      await recordEvent(site, trx, {
        kind: 'controller.changed',
        actor,
        detail: { controllerId: id, name, snapshotSeconds },
      })
    }
    if (doorIds) await assignDoors(site, trx, actor, row, doorIds)
    return toController(site, trx, row)
  })
}

/** Invalidates its credential and its pairing code. Its doors stay assigned to it, for a replacement. */
export async function revokeController(site: Site, actor: Actor, id: string): Promise<Controller> {
  requirePermission(actor, 'controllers:write')
  return site.write(async (trx) => {
    const row = await requireController(trx, id)
    await revokeLinks(trx, 'controller-pairing', id)
    await trx.updateTable('controllers').set({ hash: null }).where('id', '=', id).execute()
    await recordEvent(site, trx, {
      kind: 'controller.revoked',
      actor,
      detail: { controllerId: id, name: row.name },
    })
    return toController(site, trx, { ...row, hash: null })
  })
}

/** Also revokes it, and returns its doors to the server. */
export async function deleteController(site: Site, actor: Actor, id: string): Promise<void> {
  requirePermission(actor, 'controllers:write')
  return site.write(async (trx) => {
    const row = await requireController(trx, id)
    await assignDoors(site, trx, actor, row, [])
    await revokeLinks(trx, 'controller-pairing', id)
    await clearAlarms(site, trx, id)
    await trx.deleteFrom('controllers').where('id', '=', id).execute()
    await recordEvent(site, trx, {
      kind: 'controller.deleted',
      actor,
      detail: { controllerId: id, name: row.name },
    })
  })
}
