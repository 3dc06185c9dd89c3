/** A door's unlock schedule, and who may unlock it remotely. */
import { z } from 'zod'
import { ServiceError } from '../../core/index.ts'
import { recordEvent } from '../audit/record.ts'
import type { Actor, Database, Site } from '../context.ts'
import { idSchema } from '../people/fields.ts'
import { requireGroups } from '../people/groups.ts'
import { decryptLockConfig, requireDoor } from '../policy/doors.ts'
import { requirePermission } from '../policy/permissions.ts'
import { timeWindowSchema } from '../policy/schemas.ts'
import { computeVersion, expectedVersionSchema, requireVersion, versionSchema } from '../version.ts'
import { readDoorSettings } from './door-state.ts'
import { NO_LEASE_MESSAGE, supportsLease } from './unlock-schedule.ts'

const scheduleSchema = z.object({
  windows: z.array(timeWindowSchema).min(1).max(50),
  onHolidays: z.boolean().default(false),
  firstPersonIn: z
    .boolean()
    .default(true)
    .describe('Whether each window waits until someone is granted entry.'),
  firstPersonGroupId: idSchema
    .nullable()
    .default(null)
    .describe('The group that this person must be in. Null for anyone.'),
})
const settingsSchema = z.object({
  operatorUnlock: z
    .boolean()
    .describe('Whether operators, and not only administrators, may unlock the door remotely.'),
  schedule: scheduleSchema.nullable(),
})
export const unlockSettingsSchema = settingsSchema.extend({ version: versionSchema })
export const unlockSettingsChangeSchema = settingsSchema.partial().extend({ version: expectedVersionSchema })

export type UnlockSettings = z.output<typeof unlockSettingsSchema>
export type UnlockSettingsChange = z.input<typeof unlockSettingsChangeSchema>

async function readUnlockSettings(db: Database, doorId: string): Promise<UnlockSettings> {
  await requireDoor(db, doorId)
  const settings = await readDoorSettings(db, doorId)
  return { ...settings, version: computeVersion(settings) }
}

export const getUnlockSettings = (site: Site, doorId: string): Promise<UnlockSettings> =>
  readUnlockSettings(site.db, doorId)

export async function updateUnlockSettings(
  site: Site,
  actor: Actor,
  doorId: string,
  change: UnlockSettingsChange,
): Promise<UnlockSettings> {
  requirePermission(actor, 'doors:write')
  return site.write(async (trx) => {
    const before = await readUnlockSettings(trx, doorId)
    requireVersion(change.version, before.version, "this door's unlock settings")
    const { operatorUnlock, schedule } = settingsSchema.parse({
      operatorUnlock: change.operatorUnlock ?? before.operatorUnlock,
      schedule: change.schedule === undefined ? before.schedule : change.schedule,
    })
    if (change.schedule && !supportsLease(decryptLockConfig(site, await requireDoor(trx, doorId))))
      throw new ServiceError('invalid', NO_LEASE_MESSAGE)
    if (change.schedule?.firstPersonGroupId) await requireGroups(trx, [change.schedule.firstPersonGroupId])
    const row = {
      operatorUnlock: operatorUnlock ? 1 : 0,
      schedule: schedule && JSON.stringify(schedule),
    } as const
    await trx
      .insertInto('doorSettings')
      .values({ doorId, ...row })
      .onConflict((on) => on.column('doorId').doUpdateSet(row))
      .execute()
    // Someone outside the new group must not keep the door unlocked.
    if (schedule?.firstPersonGroupId !== before.schedule?.firstPersonGroupId)
      await trx.updateTable('doorStates').set({ firstPersonAt: null }).where('doorId', '=', doorId).execute()
    await recordEvent(site, trx, {
      kind: 'door.unlock-settings-changed',
      actor,
      doorId,
      detail: { operatorUnlock, schedule },
    })
    return readUnlockSettings(trx, doorId)
  })
}
