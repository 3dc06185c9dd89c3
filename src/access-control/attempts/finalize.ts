/** Finalizes a kiosk's attempt: commits the decision to the audit log, then drives the lock. */
import type { Site, Transaction } from '../context.ts'
import { publishDoorEvent, unlockDoor } from '../devices/unlock-door.ts'
import type { Services } from '../faces/services.ts'
import { type AttemptFailure, getKioskMessage } from './reasons.ts'
import { type Decision, recordDecision } from './record-decision.ts'
import { refuseToken } from './refuse-token.ts'
import type { AttemptStep } from './schemas.ts'
import { type Attempt, encryptAttempt, toKioskActor } from './token.ts'

/** Time allowed for presenting a card or entering a PIN. */
export const CONFIRM_TIMEOUT_MS = 30_000

const CONFIRM_MESSAGES = {
  pin: 'Type your PIN.',
  card: 'Show your card.',
  confirm: 'Show your card, or type your PIN.',
}

/** The evidence from the latest request. */
export interface StepResult {
  readonly failure?: AttemptFailure
  readonly cardHash?: string
  /** The id of the person whose PIN was entered, or null if the PIN was wrong. */
  readonly pinOwnerId?: string | null
}

/** Returns undefined if a token replay or a kiosk revocation has ended the attempt concurrently. */
async function decideAndRecord(
  site: Site,
  trx: Transaction,
  attempt: Attempt,
  { failure, cardHash, pinOwnerId }: StepResult,
): Promise<Decision | undefined> {
  const { id } = attempt
  const time = site.clock()
  if (!(await trx.selectFrom('attempts').select('id').where('id', '=', id).executeTakeFirst()))
    return undefined
  const decision = await recordDecision(
    site,
    trx,
    {
      ...attempt,
      actor: toKioskActor(attempt),
      confirmingCardHash: cardHash,
      pinOwnerId,
      failure: failure ?? (time > attempt.expiresAt ? 'timed-out' : undefined),
      isCredentialCounted:
        failure !== 'throttled' && (attempt.cardHash !== undefined || attempt.stage === 'confirm'),
      isRefundable: failure === 'camera-failed' && attempt.step === 1,
    },
    time,
  )
  if (decision.verdict.outcome === 'confirm')
    await trx
      .updateTable('attempts')
      .set({ expiresAt: time + CONFIRM_TIMEOUT_MS })
      .where('id', '=', id)
      .execute()
  else await trx.deleteFrom('attempts').where('id', '=', id).execute()
  return decision
}

/** Publishes a committed, final `decision`, unlocks the door if it is a grant, and returns the kiosk's last step. */
export async function applyDecision(
  site: Site,
  services: Services,
  decision: Decision,
  byCard: boolean,
): Promise<AttemptStep> {
  const { verdict, door, person, unlockSeconds } = decision
  if (verdict.outcome === 'confirm') throw new Error(`Attempt ${decision.attemptId} has no final decision.`)
  const pendingUnlock = verdict.outcome === 'granted' ? unlockDoor(site, services, decision) : undefined
  publishDoorEvent(site, services, door, verdict.outcome)
  if (verdict.outcome === 'refused')
    return { state: 'refused', message: getKioskMessage(verdict.reason, byCard) }
  const lock = (await pendingUnlock!).outcome
  const message =
    lock === 'failed' ? 'You may enter, but the lock did not answer. Try again, or ask for help.' : 'Come in.'
  return { state: 'granted', message, name: person?.name, lock, unlockSeconds }
}

/** Decides the attempt on its current evidence. The lock is driven only after the decision is committed. */
export async function finalizeAttempt(
  site: Site,
  services: Services,
  attempt: Attempt,
  stepResult: StepResult = {},
): Promise<AttemptStep> {
  const byCard = attempt.cardHash !== undefined
  const decision = await site.write((trx) => decideAndRecord(site, trx, attempt, stepResult))
  // The token's first use has already ended the attempt, but the replay must still be logged.
  if (!decision && stepResult.failure === 'replayed')
    return refuseToken(site, toKioskActor(attempt), 'replayed', attempt.id)
  if (!decision) return { state: 'refused', message: getKioskMessage('replayed', byCard) }
  if (decision.verdict.outcome !== 'confirm') return applyDecision(site, services, decision, byCard)
  // After a card and its holder's face, only a PIN can be missing.
  const stage = byCard ? 'pin' : attempt.face?.result === 'match' ? 'confirm' : 'card'
  return {
    state: stage,
    token: encryptAttempt(site, { ...attempt, stage, expiresAt: decision.time + CONFIRM_TIMEOUT_MS }),
    message: CONFIRM_MESSAGES[stage],
  }
}
