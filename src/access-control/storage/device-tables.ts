/** The tables of door devices, alarms and alerts. */
import type { AlarmKind } from '../alarms/kinds.ts'

export type DeviceKind = 'contact' | 'exit-button' | 'reader'

/** Why a door opened. `unobserved` means that it was found open after a time without supervision. */
export type OpeningCause = 'unlocked' | 'scheduled' | 'exit' | 'forced' | 'unobserved'

export interface DeviceTables {
  /** Configuration. `config` is JSON, encrypted because it contains a password. */
  devices: {
    id: string
    doorId: string
    kind: DeviceKind
    name: string
    config: Uint8Array
    createdAt: number
  }
  /** Configuration. `schedule` is the unlock schedule as JSON. A door without a row has the defaults. */
  doorSettings: { doorId: string; operatorUnlock: 0 | 1; schedule: string | null }

  doorStates: {
    doorId: string
    /** The end of the latest unlock, with its attempt and its person. */
    unlockedUntil: number | null
    attemptId: string | null
    personId: string | null
    /** The latest grant to someone who may start the unlock schedule. A lockdown clears it. */
    firstPersonAt: number | null
    /** Set while the schedule holds the door unlocked: the time at which the lock relocks unless it is renewed. */
    leaseUntil: number | null
  }
  deviceStates: {
    deviceId: string
    /** Whether the contact is open, or the button pressed. Null until the device reports. */
    active: 0 | 1 | null
    changedAt: number | null
    /** The cause of a contact's latest opening, and the person for whom the door was unlocked. */
    cause: OpeningCause | null
    personId: string | null
    /** The card that a reader presented at `changedAt` and that awaits its PIN, encrypted. */
    pendingCard: string | null
  }
  /** The ids of readers' recent messages, so that each is processed once. */
  deviceMessages: { deviceId: string; messageId: string; receivedAt: number }
  /** Leader election among servers. */
  leases: { name: string; holder: string; expiresAt: number }

  /** One row per occurrence. For each `kind` and `subject`, at most one has a null `clearedAt`. */
  alarms: {
    id: string
    kind: AlarmKind
    /** The id of the door, device or kiosk, or the host name of a server. */
    subject: string
    doorId: string | null
    /** The person for whom a held-open door was unlocked. */
    personId: string | null
    detail: string
    raisedAt: number
    clearedAt: number | null
    acknowledgedAt: number | null
    /** When its alerts were queued. */
    alertedAt: number | null
  }
  /** `config` is JSON, encrypted because it contains the signing secret. */
  alertDestinations: {
    id: string
    config: Uint8Array
    createdAt: number
    lastSuccessAt: number | null
    lastError: string | null
  }
  /** One message. `alarmIds` is JSON. `dueAt` is the time of the next attempt, and null after the last. */
  alertDeliveries: {
    id: string
    destinationId: string
    alarmIds: string
    createdAt: number
    attemptCount: number
    dueAt: number | null
  }
}
