/** The deciding transaction, which kiosks and card readers share: it reads the policy, decides and logs. */
import { recordEvent } from '../audit/record.ts'
import type { Actor, Site, Transaction } from '../context.ts'
import { authorizeUnlock } from '../devices/unlock-door.ts'
import { findHeldCard } from '../people/held-cards.ts'
import { type DoorRow, requireDoor } from '../policy/doors.ts'
import { type CameraSource, loadPolicy } from '../policy/entitlement.ts'
import { clearFailures, refundAttempt, type Throttle } from '../throttle.ts'
import { type ClaimantRecord, findClaimant } from './claimant.ts'
import { type AccessDecision, decideAccess, type Evidence } from './decision.ts'
import { type AttemptFailure, isPolicyRefusal, type RefusalReason } from './reasons.ts'
import { getRefusalEventFields } from './refusal-event.ts'
import { getCredentialThrottles, getDoorThrottle, restartThrottleDelay } from './throttles.ts'
import type { Attempt } from './token.ts'

export interface DecisionRequest
  extends
    Pick<
      Attempt,
      'id' | 'doorId' | 'startedAt' | 'cardHash' | 'face' | 'isTurnExempt' | 'liveness' | 'session'
    >,
    CameraSource {
  readonly actor: Actor
  /** A card that was presented to confirm an identified face. */
  readonly confirmingCardHash?: string
  /** The id of the person whose PIN was entered, or null if the PIN was wrong. */
  readonly pinOwnerId?: string | null
  readonly failure?: AttemptFailure
  /** Whether the attempt was counted against its card and claimant. It always was against the door. */
  readonly isCredentialCounted: boolean
  /** Whether the attempt ended before it could test a guess, so that it is no failure. */
  readonly isRefundable?: boolean
}

export interface Decision {
  readonly verdict: AccessDecision
  readonly attemptId: string
  readonly actor: Actor
  readonly door: DoorRow
  readonly time: number
  readonly person?: ClaimantRecord
  /** The door's unlock time, or the person's if that is longer. */
  readonly unlockSeconds: number
}

/**
 * Only throttles that counted the attempt are cleared or refunded. Otherwise a card-only door, or one in lockdown,
 * would reset the delay between PIN guesses at another door.
 */
async function updateThrottles(
  site: Site,
  trx: Transaction,
  { doorId, cardHash, startedAt, isCredentialCounted, isRefundable }: DecisionRequest,
  personId: string | undefined,
  refusal: RefusalReason | undefined,
): Promise<void> {
  const doorThrottle = getDoorThrottle(doorId)
  const counted: Throttle[] = isCredentialCounted ? getCredentialThrottles(cardHash, personId) : []
  if (!refusal) {
    await refundAttempt(trx, [doorThrottle])
    await clearFailures(trx, counted)
  } else if (isPolicyRefusal(refusal) || isRefundable) await refundAttempt(trx, [doorThrottle, ...counted])
  else await restartThrottleDelay(site, trx, [doorThrottle, ...counted], startedAt)
}

/** Decides `request` on the state that `trx` sees. A final verdict is logged, and updates the throttles. */
export async function recordDecision(
  site: Site,
  trx: Transaction,
  request: DecisionRequest,
  time: number = site.clock(),
): Promise<Decision> {
  const { id: attemptId, doorId, actor, cardHash, confirmingCardHash, pinOwnerId } = request
  const door = await requireDoor(trx, doorId)
  const person = await findClaimant(trx, request)
  const presentedCardHash = cardHash ?? confirmingCardHash
  const isOwnCard = async (hash: string): Promise<boolean> =>
    person !== undefined && (hash === cardHash || (await findHeldCard(trx, hash))?.personId === person.id)
  const evidence: Evidence = {
    person,
    byCard: cardHash !== undefined,
    card: presentedCardHash === undefined ? undefined : await isOwnCard(presentedCardHash),
    pin: pinOwnerId === undefined ? undefined : pinOwnerId === person?.id,
    face: request.face,
    liveness: request.liveness,
    isTurnExempt: request.isTurnExempt,
    failure: request.failure,
  }
  const verdict = decideAccess(await loadPolicy(trx, doorId, time, request), evidence, time)
  const unlockSeconds = Math.max(door.unlockSeconds, person?.unlockSeconds ?? 0)
  const decision = { verdict, attemptId, actor, door, time, person, unlockSeconds }
  if (verdict.outcome === 'confirm') return decision
  const refusal = verdict.outcome === 'refused' ? verdict.reason : undefined
  const fields =
    verdict.outcome === 'granted'
      ? { reason: verdict.reason, detail: { waiver: verdict.waiver } }
      : await getRefusalEventFields(trx, verdict.reason, person, presentedCardHash)
  const passive = request.liveness?.passive ?? request.session?.passive.result
  await recordEvent(site, trx, {
    kind: 'entry.decided',
    actor,
    doorId,
    personId: person?.id,
    attemptId,
    outcome: verdict.outcome,
    ...fields,
    detail: { ...fields.detail, passiveLiveness: passive === 'unavailable' ? undefined : passive },
  })
  await updateThrottles(site, trx, request, person?.id, refusal)
  return refusal ? decision : authorizeUnlock(trx, decision)
}
