import { recordEvent } from '../audit/record.ts'
import type { KioskActor, Site } from '../context.ts'
import { countAttempt } from '../throttle.ts'
import { type AttemptFailure, getKioskMessage } from './reasons.ts'
import type { AttemptStep } from './schemas.ts'
import { getDoorThrottle } from './throttles.ts'

/**
 * Refuses a token that matches no open attempt of this kiosk. It counts against the door's throttle, which
 * also bounds log growth. The event has its own kind, because an attempt has exactly one `entry.decided`.
 */
export async function refuseToken(
  site: Site,
  kiosk: KioskActor,
  reason: AttemptFailure,
  attemptId?: string,
): Promise<AttemptStep> {
  const { doorId } = kiosk
  await site.write(async (trx) => {
    if ((await countAttempt(site, trx, [getDoorThrottle(doorId)])) === 0)
      await recordEvent(site, trx, {
        kind: 'entry.token-refused',
        actor: kiosk,
        doorId,
        attemptId,
        outcome: 'refused',
        reason,
      })
  })
  return { state: 'refused', message: getKioskMessage(reason, false) }
}
