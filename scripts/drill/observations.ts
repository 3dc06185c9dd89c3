/** What the drill observes, and the violations that it looks for. */
import type { Fault } from './faults.ts'

/** `interrupted`: no decision was returned, because the server was killed or could not reach its database. */
export type AttemptResponse = 'granted' | 'refused' | 'abandoned' | 'interrupted'

/** The period from a kiosk's first request until its last response. */
export interface ObservedRequest {
  readonly doorId: string
  readonly sentAt: number
  readonly answeredAt: number
}

/**
 * `suspended` means that the server acknowledged the suspension before the last request was sent, and `impostor` that
 * a factor which the door requires was not genuine. `suspension-missed` is a suspended user at a controller for which
 * staff may still have seen the suspension as missed. Only they and an `allowed` user may be admitted.
 */
export type UserKind = 'allowed' | 'suspended' | 'suspension-missed' | 'expired' | 'locked-out' | 'impostor'

export interface ObservedAttempt extends ObservedRequest {
  /** Undefined if the kiosk received no token, as when a card alone is decided. */
  readonly id?: string
  readonly controllerId?: string
  /** Whether its controller answered it while it could reach no server. */
  readonly isOffline?: boolean
  /** The owner of the presented card, if it has one. */
  readonly personId?: string
  readonly userKind: UserKind
  readonly response: AttemptResponse
  /** The response to a replay of the last request. */
  readonly replayResponse?: AttemptResponse
}

export interface ReceivedUnlock {
  readonly id: string
  readonly doorId: string
  readonly expiresAt: number
  readonly receivedAt: number
}

export interface LoggedEvent {
  readonly seq: number
  readonly at: number
  readonly kind: string
  readonly attemptId: string | null
  readonly doorId: string | null
  readonly personId: string | null
  readonly outcome: string | null
  readonly reason?: string | null
  readonly detail: string
}

export interface PublishedOpening {
  readonly doorId: string
  /** The controller that serves the door, if the servers do not. */
  readonly controllerId?: string
  readonly sentAt: number
  readonly isForced: boolean
}

export interface ObservedController {
  readonly id: string
  readonly snapshotSeconds: number
  /** When its proxy passed it data from a server. No snapshot can have been renewed at another time. */
  readonly contactTimes: readonly number[]
}

export interface Observations {
  readonly attempts: readonly ObservedAttempt[]
  /** Cards that were answered with a wait. The kiosk gets no token for them, so their ids are unknown. */
  readonly turnedAway: readonly ObservedRequest[]
  /** IDs of the people whose suspension the server acknowledged during the run. Nobody is reinstated. */
  readonly suspensions: readonly string[]
  readonly unlocks: readonly ReceivedUnlock[]
  readonly log: readonly LoggedEvent[]
  readonly openings?: readonly PublishedOpening[]
  readonly faults?: readonly Fault[]
  readonly controllers?: readonly ObservedController[]
}

export const VIOLATION_KINDS = [
  'lostEvents',
  'wrongEvents',
  'wrongUnlocks',
  'lateUnlocks',
  'repeatedUnlocks',
] as const

/** One message for each violation, by kind. */
export type Violations = Record<(typeof VIOLATION_KINDS)[number], string[]>
