/** Staff requests that a door's controller carries out. They pass through the database, so any server can take them. */
import { randomUUID } from 'node:crypto'
import { setTimeout as sleep } from 'node:timers/promises'
import { quote, ServiceError, type ServiceErrorCode } from '../../core/index.ts'
import type { Actor, Site, Transaction } from '../context.ts'
import { unlockRemotely } from '../devices/remote-unlock.ts'
import type { Services } from '../faces/services.ts'
import { requireDoor, testLock } from '../policy/doors.ts'
import { requirePermission } from '../policy/permissions.ts'
import { requireController } from './controllers.ts'
import type { Command, SyncRequest } from './protocol.ts'
import { getControllerStatus } from './status.ts'

/** A command that has not begun after this time is dropped, so that no door opens long after the request. */
const COMMAND_LIFETIME_MS = 2000
const RESULT_TIMEOUT_MS = 6000
const RESULT_POLL_INTERVAL_MS = 50

/** Each runs unchanged on a server or on a replica. */
const OPERATIONS = {
  'test-lock': {
    permission: 'doors:write',
    run: (site: Site, { locks }: Services, actor: Actor, doorId: string) =>
      testLock(site, locks, actor, doorId),
  },
  unlock: { permission: 'doors:unlock', run: unlockRemotely },
} as const

type OperationKind = keyof typeof OPERATIONS
type OperationResult<Kind extends OperationKind> = Awaited<ReturnType<(typeof OPERATIONS)[Kind]['run']>>
type CommandResult = { value: unknown } | { code: ServiceErrorCode; message: string }

async function waitForResult(site: Site, id: string): Promise<CommandResult | undefined> {
  for (const endsAt = performance.now() + RESULT_TIMEOUT_MS; performance.now() < endsAt;) {
    await sleep(RESULT_POLL_INTERVAL_MS)
    const row = await site.db
      .selectFrom('controllerCommands')
      .select('result')
      .where('id', '=', id)
      .executeTakeFirst()
    if (row?.result) return JSON.parse(row.result)
  }
  return undefined
}

/** Runs an operation where the door is served: here, or on its controller, which checks `actor` in the same way. */
export async function runDoorOperation<Kind extends OperationKind>(
  site: Site,
  services: Services,
  actor: Actor,
  doorId: string,
  kind: Kind,
): Promise<OperationResult<Kind>> {
  requirePermission(actor, OPERATIONS[kind].permission)
  const { controllerId } = await requireDoor(site.db, doorId)
  if (controllerId === null)
    return (await OPERATIONS[kind].run(site, services, actor, doorId)) as OperationResult<Kind>
  const controller = await requireController(site.db, controllerId)
  const subject = `This door's controller, ${quote(controller.name)},`
  if (getControllerStatus(controller, site.clock()) !== 'connected')
    throw new ServiceError('conflict', `${subject} is not connected. Nothing was sent.`)
  const id = randomUUID()
  await site.write((trx) =>
    trx
      .insertInto('controllerCommands')
      .values({
        id,
        controllerId,
        kind,
        doorId,
        actor: JSON.stringify(actor),
        expiresAt: site.clock() + COMMAND_LIFETIME_MS,
        delivered: 0,
      })
      .execute(),
  )
  const result = await waitForResult(site, id)
  const row = await site.write((trx) =>
    trx.deleteFrom('controllerCommands').where('id', '=', id).returning('delivered').executeTakeFirst(),
  )
  if (!result) {
    const outcome = row?.delivered ? 'The request may have been carried out' : 'Nothing was sent'
    throw new ServiceError('conflict', `${subject} did not answer. ${outcome}, and it will not be later.`)
  }
  if ('code' in result) throw new ServiceError(result.code, result.message)
  return result.value as OperationResult<Kind>
}

/** Returns each waiting command at most once, across all servers. */
export async function takeCommands(site: Site, controllerId: string): Promise<Command[]> {
  const filter = { controllerId, delivered: 0 } as const
  const waiting = await site.db
    .selectFrom('controllerCommands')
    .select('id')
    .where((eb) => eb.and(filter))
    .limit(1)
    .execute()
  if (waiting.length === 0) return []
  const rows = await site.write((trx) =>
    trx
      .updateTable('controllerCommands')
      .set({ delivered: 1 })
      .where((eb) => eb.and(filter))
      .returning(['id', 'kind', 'doorId', 'actor', 'expiresAt'])
      .execute(),
  )
  return rows.map((row) => ({ ...row, actor: JSON.parse(row.actor) }))
}

export async function storeCommandResults(
  trx: Transaction,
  controllerId: string,
  results: SyncRequest['results'],
): Promise<void> {
  for (const { id, result } of results)
    await trx
      .updateTable('controllerCommands')
      .set({ result })
      .where((eb) => eb.and({ id, controllerId }))
      .execute()
}

/** Carries out `command` on a replica, and returns its result as JSON. */
export async function executeCommand(
  replica: Site,
  services: Services,
  { kind, actor, doorId, expiresAt }: Command,
): Promise<string> {
  try {
    if (replica.clock() >= expiresAt)
      throw new ServiceError(
        'conflict',
        "The request reached the door's controller too late, and was dropped.",
      )
    return JSON.stringify({
      value: await OPERATIONS[kind as OperationKind].run(replica, services, actor, doorId),
    })
  } catch (error) {
    if (error instanceof ServiceError) return JSON.stringify({ code: error.code, message: error.message })
    services.onError?.(error)
    return JSON.stringify({
      code: 'unavailable',
      message: "The door's controller could not do that. Its log says why.",
    })
  }
}
