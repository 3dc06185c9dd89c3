/** Shared by every step of an attempt: a token is single-use, and any error results in a refusal. */
import type { Actor, Site } from '../context.ts'
import type { Services } from '../faces/services.ts'
import { requirePermission } from '../policy/permissions.ts'
import { finalizeAttempt } from './finalize.ts'
import { getKioskMessage } from './reasons.ts'
import { refuseToken } from './refuse-token.ts'
import type { AttemptStep } from './schemas.ts'
import { type Attempt, decryptAttempt } from './token.ts'

export function refuseOnError(services: Services, error: unknown): AttemptStep {
  services.onError?.(error)
  return { state: 'refused', message: getKioskMessage('error', false) }
}

/** Consumes `token` in the database, so that no other server accepts it, and then runs `step`. */
export async function runAttemptStep(
  site: Site,
  services: Services,
  kiosk: Actor,
  token: string,
  step: (attempt: Attempt) => Promise<AttemptStep>,
): Promise<AttemptStep> {
  requirePermission(kiosk, 'kiosk:operate')
  const consumeToken = async (): Promise<AttemptStep> => {
    const attempt = decryptAttempt(site, token)
    if (!attempt) return refuseToken(site, kiosk, 'bad-token')
    if (attempt.kioskId !== kiosk.id || attempt.doorId !== kiosk.doorId)
      return refuseToken(site, kiosk, 'other-kiosk', attempt.id)
    const isExpired = site.clock() > attempt.expiresAt
    const row = await site.write((trx) =>
      trx
        .updateTable('attempts')
        .set((eb) => ({ step: eb('step', '+', 1) }))
        .where('id', '=', attempt.id)
        .returning('step')
        .executeTakeFirst(),
    )
    if (!row) return refuseToken(site, kiosk, isExpired ? 'timed-out' : 'replayed', attempt.id)
    if (row.step !== attempt.step + 1)
      return finalizeAttempt(site, services, attempt, { failure: 'replayed' })
    if (isExpired) return finalizeAttempt(site, services, attempt, { failure: 'timed-out' })
    return step({ ...attempt, step: row.step }).catch((error: unknown) => {
      services.onError?.(error)
      return finalizeAttempt(site, services, attempt, { failure: 'error' })
    })
  }
  return consumeToken().catch((error: unknown) => refuseOnError(services, error))
}
