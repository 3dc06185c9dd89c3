/** The two phases of every unlock: its record within the decision's transaction, and the command after the commit. */
import type { Actor, Site, Transaction } from '../context.ts'
import type { Services } from '../faces/services.ts'
import { decryptLockConfig, type DoorRow } from '../policy/doors.ts'
import { getRemainingSeconds, readDoorSettings, readDoorState, writeDoorState } from './door-state.ts'
import { recordLockResult } from './lock-state.ts'
import { type DoorEvent, UNLOCK_LIFETIME_MS, type UnlockResult } from './locks/index.ts'

export interface Grant {
  /** Links the decision, the lock's response and the door's opening in the audit log. */
  readonly attemptId: string
  readonly actor: Actor
  readonly door: DoorRow
  readonly time: number
  readonly person?: { readonly id: string }
  readonly unlockSeconds: number
}

async function startsSchedule(trx: Transaction, doorId: string, personId: string): Promise<boolean> {
  const { schedule } = await readDoorSettings(trx, doorId)
  const groupId = schedule?.firstPersonGroupId
  if (!groupId) return schedule !== null
  const membership = trx
    .selectFrom('memberships')
    .select('personId')
    .where((eb) => eb.and({ personId, groupId }))
  return (await membership.executeTakeFirst()) !== undefined
}

/**
 * Records that the door of `grant` is unlocked, so that its opening is not a forced entry. Call it in the transaction
 * that grants access, because the contact can report before the lock responds.
 */
export async function authorizeUnlock<G extends Grant>(trx: Transaction, grant: G): Promise<G> {
  const { attemptId, door, time, person } = grant
  const state = await readDoorState(trx, door.id)
  // A relay replaces its running timer, so a shorter duration would interrupt a longer grant or a scheduled unlock.
  const runningUntil = state.attemptId ? state.unlockedUntil : state.leaseUntil
  const unlockSeconds = Math.max(grant.unlockSeconds, getRemainingSeconds(runningUntil, time))
  await writeDoorState(trx, door.id, {
    unlockedUntil: time + unlockSeconds * 1000,
    attemptId,
    personId: person?.id ?? null,
    ...(person && (await startsSchedule(trx, door.id, person.id)) && { firstPersonAt: time }),
  })
  return { ...grant, unlockSeconds }
}

/** Sends one unlock command. The lock's response is logged as a separate event and does not change the decision. */
export async function unlockDoor(
  site: Site,
  services: Pick<Services, 'locks' | 'onError'>,
  { attemptId, actor, door, time, person, unlockSeconds }: Grant,
): Promise<UnlockResult> {
  const doorId = door.id
  let result: UnlockResult = { outcome: 'failed', detail: 'The lock could not be driven.' }
  try {
    const config = decryptLockConfig(site, door)
    result = await services.locks.unlock({
      id: attemptId,
      doorId,
      config,
      seconds: unlockSeconds,
      expiresAt: time + UNLOCK_LIFETIME_MS,
    })
  } catch (error) {
    services.onError?.(error)
  }
  await site
    .write((trx) =>
      recordLockResult(site, trx, 'unlock', result, { actor, doorId, personId: person?.id, attemptId }),
    )
    .catch((error: unknown) => services.onError?.(error))
  return result
}

/** Publishes a decision to Home Assistant, and returns without waiting. */
export function publishDoorEvent(
  site: Site,
  services: Pick<Services, 'locks' | 'onError'>,
  door: DoorRow,
  event: DoorEvent,
): void {
  Promise.try(() =>
    services.locks.publishEvent(
      { id: door.id, name: door.name, config: decryptLockConfig(site, door) },
      event,
    ),
  ).catch((error: unknown) => services.onError?.(error))
}
