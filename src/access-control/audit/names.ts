/** The names of doors, kiosks, accounts and API keys in the log. The event that deletes one records its last name. */
import type { Database } from '../context.ts'
import { compareByName } from '../people/groups.ts'
import { parseEventDetail } from './detail.ts'
import type { AuditDoor } from './schemas.ts'

/** Returns the name of each deleted door, kiosk and account, and of every API key and controller, by id. */
export async function loadDeletedNames(
  db: Database,
): Promise<Record<'door' | 'kiosk' | 'account' | 'api-key' | 'controller', Map<string, string>>> {
  const events = await db
    .selectFrom('audit')
    .select(['kind', 'doorId', 'detail'])
    .where('kind', 'in', [
      'door.deleted',
      'kiosk.revoked',
      'account.deleted',
      'api-key.revoked',
      'controller.deleted',
    ])
    .execute()
  const names = {
    door: new Map(),
    kiosk: new Map(),
    account: new Map(),
    'api-key': new Map(),
    controller: new Map(),
  }
  for (const { id, name } of await db.selectFrom('controllers').select(['id', 'name']).execute())
    names.controller.set(id, name)
  for (const { id, name } of await db.selectFrom('apiKeys').select(['id', 'name']).execute())
    names['api-key'].set(id, name)
  for (const { kind, doorId, detail } of events) {
    const { kioskId, accountId, apiKeyId, controllerId, ...fields } = parseEventDetail(detail)
    const name = fields.name ?? fields.username
    if (typeof name === 'string')
      names[kind.split('.')[0] as keyof typeof names].set(
        kioskId ?? accountId ?? apiKeyId ?? controllerId ?? doorId,
        name,
      )
  }
  return names
}

/** Lists the doors that events can refer to, including deleted ones. */
export async function listAuditDoors(db: Database): Promise<AuditDoor[]> {
  const doors = new Map<string, AuditDoor>()
  for (const [id, name] of (await loadDeletedNames(db)).door) doors.set(id, { id, name, deleted: true })
  for (const door of await db.selectFrom('doors').select(['id', 'name']).execute())
    doors.set(door.id, { ...door, deleted: false })
  return [...doors.values()].sort(compareByName)
}
