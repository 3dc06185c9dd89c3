/** Decides a card, with or without a PIN, at a reader that has no kiosk. */
import { randomUUID } from 'node:crypto'
import type { Actor, Site, Transaction } from '../context.ts'
import { findCardHash } from '../people/cards.ts'
import { verifyPin } from '../people/pins.ts'
import { loadPolicy } from '../policy/entitlement.ts'
import { requirePermission } from '../policy/permissions.ts'
import { countAttempt } from '../throttle.ts'
import { recordUndecidedAttempt } from './abandon.ts'
import { findClaimant, selectFlowForCard } from './claimant.ts'
import type { AuthenticationMethod } from './decision.ts'
import type { AttemptFailure, RefusalReason } from './reasons.ts'
import { type Decision, type DecisionRequest, recordDecision } from './record-decision.ts'
import { getCredentialThrottles, getDoorThrottle } from './throttles.ts'

export interface CardPresentation {
  readonly doorId: string
  readonly card: string
  /** Ignored unless the door requires a PIN of this cardholder. */
  readonly pin?: string
  /** Refuses the card for this reason, such as `timed-out` when no PIN followed `pin-needed`. */
  readonly failure?: AttemptFailure
  /** Whether no face can be checked at the door. Default: whether the camera of each of its kiosks has failed. */
  readonly cameraUnavailable?: boolean
}

export type CardResult =
  | { readonly outcome: 'granted'; readonly reason: AuthenticationMethod; readonly decision: Decision }
  | { readonly outcome: 'refused'; readonly reason: RefusalReason; readonly decision: Decision }
  /** Nothing was logged or counted. Present the card again with its PIN. */
  | { readonly outcome: 'pin-needed' }
  /** `retryAfter` is in seconds. */
  | { readonly outcome: 'wait'; readonly retryAfter: number }

async function decideRequest(site: Site, trx: Transaction, request: DecisionRequest): Promise<CardResult> {
  const decision = await recordDecision(site, trx, request)
  const { verdict } = decision
  if (verdict.outcome === 'confirm')
    throw new Error('An attempt that begins with a card has no confirm step.')
  return { ...verdict, decision }
}

/** Returns the result if no PIN has to be verified. Otherwise it counts the guess, and returns the request to decide. */
async function beginCardAttempt(
  site: Site,
  trx: Transaction,
  actor: Actor,
  { doorId, card, pin, failure, cameraUnavailable }: CardPresentation,
): Promise<CardResult | { request: DecisionRequest; holderId?: string }> {
  const startedAt = site.clock()
  const cardHash = await findCardHash(site, trx, card)
  const holder = await findClaimant(trx, { cardHash })
  const policy = await loadPolicy(trx, doorId, startedAt, { cameraUnavailable })
  const { factor } = selectFlowForCard(policy, cardHash, holder, startedAt)
  const needsPin = factor === 'pin' && !policy.door.lockdown && !failure
  if (needsPin && pin === undefined) return { outcome: 'pin-needed' }
  const retryAfter = await countAttempt(site, trx, [
    getDoorThrottle(doorId, policy.mode),
    ...(needsPin ? getCredentialThrottles(cardHash, holder?.id) : []),
  ])
  if (retryAfter > 0) {
    await recordUndecidedAttempt(site, trx, { actor, doorId }, 'throttled', cardHash)
    return { outcome: 'wait', retryAfter }
  }
  const request: DecisionRequest = {
    id: randomUUID(),
    doorId,
    actor,
    startedAt,
    cardHash,
    failure,
    cameraUnavailable,
    isCredentialCounted: needsPin,
    // A valid card at the wrong terminal must not throttle the door's kiosk.
    isRefundable: factor === 'face' && holder !== undefined,
  }
  return needsPin ? { request, holderId: holder?.id } : decideRequest(site, trx, request)
}

/**
 * Returns after the decision is committed to the log. The caller drives the lock on `granted`, and must treat an
 * error as a refusal.
 */
export async function decideCard(
  site: Site,
  actor: Actor,
  presentation: CardPresentation,
): Promise<CardResult> {
  requirePermission(actor, 'cards:present')
  const begun = await site.write((trx) => beginCardAttempt(site, trx, actor, presentation))
  if ('outcome' in begun) return begun
  const { request, holderId } = begun
  const isPinValid = await verifyPin(site, site.db, holderId, presentation.pin ?? '')
  const pinOwnerId = isPinValid && holderId ? holderId : null
  return site.write((trx) => decideRequest(site, trx, { ...request, pinOwnerId }))
}
