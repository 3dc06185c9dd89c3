/** Starts an attempt, on a screen tap or a card read. */
import { randomUUID } from 'node:crypto'
import { MAX_CHALLENGE_MS } from '../../face/index.ts'
import type { Actor, KioskActor, Site, Transaction } from '../context.ts'
import type { Services } from '../faces/services.ts'
import { findCardHash } from '../people/cards.ts'
import { type DoorPolicy, loadPolicy } from '../policy/entitlement.ts'
import { acceptsFace } from '../policy/factors.ts'
import { requirePermission } from '../policy/permissions.ts'
import { countAttempt } from '../throttle.ts'
import { expireAttempts, recordUndecidedAttempt } from './abandon.ts'
import { beginChallenge } from './challenge.ts'
import { findClaimant, selectFlowForCard } from './claimant.ts'
import { applyDecision, CONFIRM_TIMEOUT_MS, finalizeAttempt } from './finalize.ts'
import { getKioskMessage } from './reasons.ts'
import { type Decision, recordDecision } from './record-decision.ts'
import type { AttemptStep, StartAttemptInput } from './schemas.ts'
import { refuseOnError } from './step.ts'
import { createWaitStep, getCredentialThrottles, getDoorThrottle } from './throttles.ts'
import { type Attempt, encryptAttempt } from './token.ts'

/** Whether an attempt at `kiosk` that begins with `card`, or with a tap, would use the camera. Read-only. */
export async function needsFace(site: Site, kiosk: KioskActor, card: string | undefined): Promise<boolean> {
  const time = site.clock()
  const policy = await loadPolicy(site.db, kiosk.doorId, time, { kioskId: kiosk.id })
  if (card === undefined) return acceptsFace(policy)
  const cardHash = await findCardHash(site, site.db, card)
  return (
    selectFlowForCard(policy, cardHash, await findClaimant(site.db, { cardHash }), time).factor === 'face'
  )
}

type AttemptStart =
  /** The attempt ended before any evidence was examined. */
  | { readonly step: AttemptStep }
  /** The card alone was decided. */
  | { readonly decision: Decision }
  /** `retryAfter` is the delay of the card's and the holder's throttles, in seconds. */
  | { readonly attempt: Attempt; readonly retryAfter: number; readonly policy: DoorPolicy }

async function beginAttempt(
  site: Site,
  trx: Transaction,
  kiosk: KioskActor,
  cardHash?: string,
): Promise<AttemptStart> {
  const { id: kioskId, doorId } = kiosk
  const source = { actor: kiosk, doorId }
  const startedAt = site.clock()
  const policy = await loadPolicy(trx, doorId, startedAt, { kioskId })
  const { lockdown } = policy.door
  if (cardHash === undefined && !lockdown && !acceptsFace(policy)) {
    await recordUndecidedAttempt(site, trx, source, 'card-needed', cardHash)
    return { step: { state: 'refused', message: getKioskMessage('card-needed', false) } }
  }
  const doorRetryAfter = await countAttempt(site, trx, [getDoorThrottle(doorId, policy.mode)])
  if (doorRetryAfter > 0) {
    await recordUndecidedAttempt(site, trx, source, 'throttled', cardHash)
    return { step: createWaitStep(doorRetryAfter) }
  }
  const id = randomUUID()
  const person = await findClaimant(trx, { cardHash })
  const flow = cardHash === undefined ? undefined : selectFlowForCard(policy, cardHash, person, startedAt)
  if (flow?.factor === 'none') {
    const request = { ...source, id, kioskId, startedAt, cardHash, isCredentialCounted: false }
    return { decision: await recordDecision(site, trx, request, startedAt) }
  }
  const retryAfter = await countAttempt(site, trx, getCredentialThrottles(cardHash, person?.id))
  const byPin = flow?.factor === 'pin'
  const expiresAt = startedAt + (byPin ? CONFIRM_TIMEOUT_MS : MAX_CHALLENGE_MS)
  const row = { id, doorId, kioskId, step: 0, startedAt, expiresAt, cardHash }
  await trx.insertInto('attempts').values(row).execute()
  const isTurnExempt = flow?.waiver === 'head-turns'
  return { attempt: { ...row, stage: byPin ? 'pin' : 'challenge', isTurnExempt }, retryAfter, policy }
}

/** Logs a tap or a card that the server has no capacity for. It counts toward no throttle. */
export async function recordBusyRefusal(
  site: Site,
  kiosk: KioskActor,
  { card }: StartAttemptInput,
): Promise<void> {
  const cardHash = card === undefined ? undefined : await findCardHash(site, site.db, card)
  await site.write((trx) =>
    recordUndecidedAttempt(site, trx, { actor: kiosk, doorId: kiosk.doorId }, 'busy', cardHash),
  )
}

export async function startAttempt(
  site: Site,
  services: Services,
  kiosk: Actor,
  { card }: StartAttemptInput = {},
): Promise<AttemptStep> {
  requirePermission(kiosk, 'kiosk:operate')
  try {
    // So that the log has an abandoned attempt before the next one at the same kiosk.
    await expireAttempts(site)
    const cardHash = card === undefined ? undefined : await findCardHash(site, site.db, card)
    const start = await site.write((trx) => beginAttempt(site, trx, kiosk, cardHash))
    if ('step' in start) return start.step
    if ('decision' in start) return await applyDecision(site, services, start.decision, true)
    const { attempt, retryAfter, policy } = start
    if (retryAfter > 0 || policy.door.lockdown) {
      const refused = await finalizeAttempt(
        site,
        services,
        attempt,
        retryAfter > 0 ? { failure: 'throttled' } : {},
      )
      return retryAfter > 0 ? createWaitStep(retryAfter) : refused
    }
    if (attempt.stage === 'pin')
      return { state: 'pin', token: encryptAttempt(site, attempt), message: 'Type your PIN.' }
    return beginChallenge(site, attempt, {
      headTurns: policy.headTurns,
      exempt: attempt.isTurnExempt === true,
    })
  } catch (error) {
    return refuseOnError(services, error)
  }
}
