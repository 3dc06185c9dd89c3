/** The latest failure of each door's lock. */
import { type NewAuditEvent, recordEvent } from '../audit/record.ts'
import type { Site, Transaction } from '../context.ts'
import type { LockFailure } from '../policy/schemas.ts'

const EVENT_KINDS: Record<LockFailure['of'], string> = {
  unlock: 'lock.answered',
  relock: 'lock.relocked',
  test: 'lock.tested',
}

/** Parses the `lockFailure` column of a door. */
export const parseLockFailure = (text: string | null | undefined): LockFailure | null =>
  text ? JSON.parse(text) : null

/**
 * Logs the result of an `operation` on a door's lock, and updates the door's `lockFailure`. A test does not replace a
 * failed unlock, because it does not switch the relay.
 */
export async function recordLockResult(
  site: Site,
  trx: Transaction,
  operation: LockFailure['of'],
  { outcome, detail }: { outcome: string; detail: string },
  event: Pick<NewAuditEvent, 'actor' | 'personId' | 'attemptId'> & { doorId: string },
): Promise<void> {
  await recordEvent(site, trx, {
    ...event,
    kind: EVENT_KINDS[operation],
    outcome,
    detail: { answer: detail },
  })
  const door = await trx
    .selectFrom('doors')
    .select('lockFailure')
    .where('id', '=', event.doorId)
    .executeTakeFirst()
  const previous = parseLockFailure(door?.lockFailure)
  if (operation === 'test' && previous && previous.of !== 'test') return
  if (!previous && outcome !== 'failed') return
  const failure: LockFailure = { of: operation, at: site.clock(), detail }
  await trx
    .updateTable('doors')
    .set({ lockFailure: outcome === 'failed' ? JSON.stringify(failure) : null })
    .where('id', '=', event.doorId)
    .execute()
}

export function recordRelockFailure(site: Site, doorId: string, detail: string): Promise<void> {
  return site.write((trx) =>
    recordLockResult(
      site,
      trx,
      'relock',
      { outcome: 'failed', detail },
      { actor: { kind: 'system' }, doorId },
    ),
  )
}
