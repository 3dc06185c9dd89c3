/** The access decision: a pure function from policy, evidence and time to an outcome and its reason. */
import type { LivenessEvidence } from '../../face/index.ts'
import type { FaceCheck } from '../faces/face-check.ts'
import { checkEntitlement, type DoorPolicy, type PolicySubject } from '../policy/entitlement.ts'
import {
  type CardFlow,
  type FactorSubject,
  isExempt,
  selectCardFlow,
  type Waiver,
} from '../policy/factors.ts'
import type { DoorMode } from '../storage/schema.ts'
import { assessLiveness } from './liveness-policy.ts'
import type { AttemptFailure, RefusalReason } from './reasons.ts'

/** The claimed identity, in its current database state. */
export interface Claimant extends PolicySubject, FactorSubject {
  readonly id: string
  /** The lowest id of the active enrollment's templates, or null if no face is enrolled. */
  readonly templateId: string | null
}

export interface Evidence {
  /** The holder of the card that began the attempt, otherwise the person whom the face identified. */
  readonly person?: Claimant
  /** Whether a card began the attempt. */
  readonly byCard: boolean
  /** Whether the presented card belongs to `person`. Undefined if none was presented. */
  readonly card?: boolean
  /** Whether the entered PIN belongs to `person`. Undefined if none was entered. */
  readonly pin?: boolean
  /** Present only if the liveness challenge was passed. */
  readonly face?: FaceCheck
  readonly liveness?: LivenessEvidence
  /** Whether the challenge omitted the head turns because `person` was exempt when it began. */
  readonly isTurnExempt?: boolean
  readonly failure?: AttemptFailure
}

export type AuthenticationMethod =
  'face' | 'face-and-card' | 'face-and-pin' | 'card-and-face' | 'card-and-pin' | 'card'

export type AccessDecision =
  | { readonly outcome: 'granted'; readonly reason: AuthenticationMethod; readonly waiver?: Waiver }
  | { readonly outcome: 'refused'; readonly reason: RefusalReason }
  /** A card or PIN is still needed. */
  | { readonly outcome: 'confirm' }

const refuseAccess = (reason: RefusalReason): AccessDecision => ({ outcome: 'refused', reason })
const grantAccess = (reason: AuthenticationMethod, waiver?: Waiver): AccessDecision => ({
  outcome: 'granted',
  reason,
  ...(waiver && { waiver }),
})

/** Authenticates a valid card, with or without a PIN. */
function authenticateByCard({ factor, waiver }: CardFlow, pin: boolean | undefined): AccessDecision {
  if (factor === 'face') return refuseAccess('face-needed')
  if (pin) return grantAccess('card-and-pin', waiver)
  return factor === 'none' && pin === undefined ? grantAccess('card') : refuseAccess('wrong-pin')
}

function authenticateByFace(
  mode: DoorMode,
  face: FaceCheck,
  { person, byCard, card, pin, isTurnExempt }: Evidence,
): AccessDecision {
  // The attempt began in a mode with a face check. A face replaces neither factor of a card mode.
  if (mode !== 'confirmed' && mode !== 'face-only' && !(mode === 'card-only' && card))
    return refuseAccess('mode-changed')
  // In a large gallery, 1:N identification can fail where 1:1 verification against a card succeeds.
  if (face.result !== 'match' && mode === 'confirmed' && !byCard && pin === undefined)
    return { outcome: 'confirm' }
  if (face.result === 'ambiguous') return refuseAccess('ambiguous-face')
  if (person?.templateId === null) return refuseAccess('not-enrolled')
  if (face.result === 'unusable') return refuseAccess('unusable-template')
  if (face.result !== 'match' || face.personId !== person?.id)
    return refuseAccess(byCard ? 'wrong-face' : 'unknown-face')
  if (face.templateId !== person.templateId) return refuseAccess('not-enrolled')
  if (card === false) return refuseAccess('wrong-card')
  if (pin === false) return refuseAccess('wrong-pin')
  const waiver = isTurnExempt ? 'head-turns' : undefined
  if (card) return grantAccess(byCard ? 'card-and-face' : 'face-and-card', waiver)
  if (pin) return grantAccess('face-and-pin', waiver)
  return mode === 'face-only' ? grantAccess('face', waiver) : { outcome: 'confirm' }
}

/** Checks the evidence for the claimed identity against the factors that `policy` requires at `time`. */
function authenticate(policy: DoorPolicy, evidence: Evidence, time: number): AccessDecision {
  const { person, byCard, card, pin, face, isTurnExempt } = evidence
  if (byCard && !(person && card)) return refuseAccess('unknown-card')
  if (face) {
    if (isTurnExempt && !(person && isExempt(person, 'head-turns', policy.calendar, time)))
      return refuseAccess('exemption-ended')
    const verdict = authenticateByFace(policy.mode, face, evidence)
    if (verdict.outcome === 'refused') return verdict
    const liveness = assessLiveness(evidence.liveness, {
      headTurns: policy.headTurns,
      exempt: isTurnExempt === true,
    })
    if (liveness === 'insufficient') return refuseAccess('weak-liveness')
    return liveness === 'needs-pin' && !pin ? { outcome: 'confirm' } : verdict
  }
  if (!person || !byCard) return refuseAccess('face-needed')
  return authenticateByCard(selectCardFlow(policy, person, time), pin)
}

/**
 * Authorization follows authentication, so that a policy refusal is revealed only to the person whom it
 * concerns.
 */
export function decideAccess(policy: DoorPolicy, evidence: Evidence, time: number): AccessDecision {
  const { door, rules, calendar } = policy
  if (door.lockdown) return refuseAccess(door.isSnapshotExpired ? 'snapshot-expired' : 'lockdown')
  if (evidence.failure) return refuseAccess(evidence.failure)
  const verdict = authenticate(policy, evidence, time)
  if (verdict.outcome === 'refused') return verdict
  if (!evidence.person) return { outcome: 'confirm' }
  const authorization = checkEntitlement(evidence.person, door, rules, calendar, time)
  return authorization.allowed ? verdict : refuseAccess(authorization.reason)
}
