/**
 * Refusal reasons. The audit log records the exact reason; the kiosk gets only a generic, actionable message.
 */
import type { LivenessFailure } from '../../face/index.ts'
import { POLICY_REFUSALS, type PolicyRefusal } from '../policy/entitlement.ts'

const LIVENESS_FAILURES = [
  'too-slow',
  'wrong-way',
  'too-early',
  'flat',
  'jumped',
  'lost',
] as const satisfies readonly LivenessFailure[]

/** Failures that end an attempt before its evidence is complete. */
const ATTEMPT_FAILURES = [
  ...LIVENESS_FAILURES,
  'camera-failed',
  'bad-frame',
  'several-faces',
  'face-changed',
  'bad-token',
  'other-kiosk',
  'replayed',
  'timed-out',
  'abandoned',
  'throttled',
  'busy',
  'error',
] as const

export type AttemptFailure = (typeof ATTEMPT_FAILURES)[number]
export type RefusalReason =
  | PolicyRefusal
  | AttemptFailure
  | 'unknown-card'
  | 'withdrawn-card'
  | 'unknown-face'
  | 'ambiguous-face'
  | 'wrong-face'
  | 'wrong-card'
  | 'wrong-pin'
  | 'no-pin'
  | 'not-enrolled'
  | 'unusable-template'
  | 'face-needed'
  | 'card-needed'
  | 'mode-changed'
  | 'exemption-ended'
  | 'weak-liveness'

export const isPolicyRefusal = (reason: RefusalReason): reason is PolicyRefusal =>
  Object.hasOwn(POLICY_REFUSALS, reason)

export function getKioskMessage(reason: RefusalReason, byCard: boolean): string {
  if (reason === 'lockdown') return 'This door is closed.'
  if (reason === 'snapshot-expired') return 'This door is out of service.'
  if (isPolicyRefusal(reason)) return 'You cannot enter here at this time.'
  if (reason === 'card-needed') return 'Show your card.'
  if (reason === 'mode-changed' || reason === 'exemption-ended' || reason === 'weak-liveness')
    return 'Please start again.'
  if (reason === 'several-faces') return 'One person at a time, please.'
  if (reason === 'timed-out') return 'That took too long. Please start again.'
  if (LIVENESS_FAILURES.some((failure) => failure === reason) || reason === 'face-changed')
    return 'That did not work. Try again, and turn your head only when asked.'
  if (ATTEMPT_FAILURES.some((failure) => failure === reason)) return 'Something went wrong. Please try again.'
  return byCard
    ? 'Not recognised. Try again, or ask for help.'
    : 'Not recognised. Try again, starting with your card.'
}
