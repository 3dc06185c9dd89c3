/** What staff do to a door from the board. */
import { randomUUID } from 'node:crypto'
import { z } from 'zod'
import { quote, ServiceError } from '../../core/index.ts'
import { recordEvent } from '../audit/record.ts'
import type { Actor, Site } from '../context.ts'
import type { Services } from '../faces/services.ts'
import { requireDoor } from '../policy/doors.ts'
import { loadPolicy } from '../policy/entitlement.ts'
import { hasPermission, requirePermission } from '../policy/permissions.ts'
import type { Lockdown } from '../policy/schemas.ts'
import { readDoorSettings } from './door-state.ts'
import { authorizeUnlock, unlockDoor } from './unlock-door.ts'

export const remoteUnlockSchema = z.object({
  outcome: z.enum(['confirmed', 'sent', 'simulated', 'failed']),
  detail: z.string(),
  unlockSeconds: z.number(),
})
export type RemoteUnlock = z.infer<typeof remoteUnlockSchema>

export const canUnlockRemotely = (actor: Actor, operatorUnlock: boolean): boolean =>
  hasPermission(actor, operatorUnlock ? 'doors:unlock' : 'doors:unlock-any')

/** Unlocks the door once, for its usual time. It admits no identified person, so it starts no unlock schedule. */
export async function unlockRemotely(
  site: Site,
  services: Pick<Services, 'locks' | 'onError'>,
  actor: Actor,
  doorId: string,
): Promise<RemoteUnlock> {
  requirePermission(actor, 'doors:unlock')
  const grant = await site.write(async (trx) => {
    const [door, time, attemptId] = [await requireDoor(trx, doorId), site.clock(), randomUUID()]
    if (!canUnlockRemotely(actor, (await readDoorSettings(trx, doorId)).operatorUnlock))
      throw new ServiceError('forbidden', `Only an administrator may unlock ${quote(door.name)} remotely.`)
    if ((await loadPolicy(trx, doorId, time)).door.lockdown)
      throw new ServiceError('conflict', `${quote(door.name)} is in lockdown, so it was not unlocked.`)
    await recordEvent(site, trx, {
      kind: 'door.unlocked-remotely',
      actor,
      doorId,
      attemptId,
      outcome: 'granted',
    })
    return authorizeUnlock(trx, { attemptId, actor, door, time, unlockSeconds: door.unlockSeconds })
  })
  return { ...(await unlockDoor(site, services, grant)), unlockSeconds: grant.unlockSeconds }
}

/** Operators may start a lockdown. Ending one extends access, so it needs an administrator. */
export async function setDoorLockdown(
  site: Site,
  actor: Actor,
  doorId: string,
  { lockdown }: Lockdown,
): Promise<Lockdown> {
  requirePermission(actor, 'lockdown:start')
  if (!lockdown) requirePermission(actor, 'lockdown:write', 'end a lockdown')
  return site.write(async (trx) => {
    if ((await requireDoor(trx, doorId)).lockdown === Number(lockdown)) return { lockdown }
    await trx
      .updateTable('doors')
      .set({ lockdown: lockdown ? 1 : 0 })
      .where('id', '=', doorId)
      .execute()
    await recordEvent(site, trx, { kind: lockdown ? 'lockdown.started' : 'lockdown.ended', actor, doorId })
    return { lockdown }
  })
}
