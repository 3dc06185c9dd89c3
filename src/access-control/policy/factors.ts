/** The factors that a door requires of one cardholder, given its mode and the holder's exemptions. */
import type { ExemptionKind } from '../storage/schema.ts'
import type { DoorPolicy } from './entitlement.ts'
import { type Calendar, getLocalTime } from './schedule.ts'

export interface FactorSubject {
  readonly isEnrolled: boolean
  /** The dates are inclusive, in the site's time zone. */
  readonly exemptions: readonly { kind: ExemptionKind; validFrom: string; validUntil: string }[]
}

/** Why less was required than the door's mode requires. It is logged with the grant. */
export type Waiver = ExemptionKind | 'camera-fallback'

export interface CardFlow {
  /** The factor that must follow the card. */
  readonly factor: 'none' | 'pin' | 'face'
  readonly waiver?: Waiver
}

export function isExempt(
  { exemptions }: FactorSubject,
  kind: ExemptionKind,
  { timeZone }: Calendar,
  time: number,
): boolean {
  const exemption = exemptions.find((candidate) => candidate.kind === kind)
  if (!exemption) return false
  const { date } = getLocalTime(time, timeZone).today
  return exemption.validFrom <= date && date <= exemption.validUntil
}

/** Whether an attempt can use a face, and so can begin without a card. */
export const acceptsFace = ({ mode, isFallbackActive }: DoorPolicy): boolean =>
  (mode === 'confirmed' || mode === 'face-only') && !isFallbackActive

export function selectCardFlow(policy: DoorPolicy, person: FactorSubject, time: number): CardFlow {
  const { mode, calendar } = policy
  if (mode === 'card-only') return { factor: 'none' }
  if (mode === 'card-and-pin' || !person.isEnrolled) return { factor: 'pin' }
  if (isExempt(person, 'face-check', calendar, time)) return { factor: 'pin', waiver: 'face-check' }
  if (policy.isFallbackActive) return { factor: 'pin', waiver: 'camera-fallback' }
  return { factor: 'face', ...(isExempt(person, 'head-turns', calendar, time) && { waiver: 'head-turns' }) }
}
