import type { LockConfig } from './config.ts'
import type { Deadline } from './deadline.ts'

/** How long an unlock command stays valid after the access decision. */
export const UNLOCK_LIFETIME_MS = 3000

export interface UnlockCommand {
  /** Idempotency key: a command with the same ID is sent at most once. */
  readonly id: string
  readonly doorId: string
  readonly config: LockConfig
  /** How long the door stays unlocked. */
  readonly seconds: number
  /** Unix time in milliseconds, by the clock passed to `LockController`. */
  readonly expiresAt: number
}

export interface UnlockResult {
  /**
   * `confirmed`: the relay reported that it switched. `sent`: the command was accepted, but the relay's state
   * is unknown.
   */
  readonly outcome: 'confirmed' | 'sent' | 'simulated' | 'failed'
  /** For the audit log. Never contains a password or text from the device. */
  readonly detail: string
}

export interface LockTestResult {
  readonly outcome: 'reached' | 'simulated' | 'failed'
  /** Never contains a password or text from the device. */
  readonly detail: string
}

export interface DoorWithLock {
  readonly id: string
  readonly name: string
  readonly config: LockConfig
}

export const DOOR_EVENTS = ['granted', 'refused'] as const
export type DoorEvent = (typeof DOOR_EVENTS)[number]

/** An unlock in progress. */
export interface UnlockContext extends Omit<UnlockCommand, 'config'> {
  readonly deadline: Deadline
  /** Must be called just before the unlock request is written: from then on, the lock may have acted. */
  onSend(): void
}
