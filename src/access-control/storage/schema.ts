/**
 * The table types. Timestamps are Unix milliseconds, dates are YYYY-MM-DD in the site's time zone, and flags
 * are 0 or 1.
 */

import type { CollectionTables } from '../../collections/index.ts'
import type { DeviceTables } from './device-tables.ts'

export type Flag = 0 | 1
export type Role = 'administrator' | 'operator' | 'auditor'
export type HeadTurns = 0 | 1 | 3
export type DoorMode = 'confirmed' | 'face-only' | 'card-and-pin' | 'card-only'
export type ExemptionKind = 'head-turns' | 'face-check'
export type ExemptionReason = 'accessibility' | 'face-covering' | 'not-recognised' | 'other'

/**
 * A manually set validity date or e-mail address, a manual removal from a group (`group:`) or addition to one (`member:`), or a suspension: `missing` if the person was
 * absent from a roster, and otherwise `suspended`. `self-enrollment` stops a person from inviting themselves.
 */
export type Restriction =
  | 'validFrom'
  | 'validUntil'
  | 'suspended'
  | 'missing'
  | 'email'
  | 'self-enrollment'
  | `${'group' | 'member'}:${string}`

/**
 * How an invitation ended. `declined-renewal` is a decline that leaves an earlier enrollment in use, and `stopped`
 * is a submission of a duplicate face.
 */
export type InvitationOutcome = 'submitted' | 'declined' | 'declined-renewal' | 'stopped'

export interface Tables extends CollectionTables, DeviceTables {
  /** The migrations that have been applied. */
  migrations: { version: number }
  /** One row. */
  site: {
    id: 1
    name: string
    timeZone: string
    retentionDays: number
    lockdown: Flag
    /** The time of a backup that was restored without the later changes. Ending the lockdown clears it. */
    changesLostSince: number | null
    /** MAC that verifies that the key file matches this database. */
    keyCheck: string
    /**
     * Incremented on each change to templates, memberships or door rules, so that in-memory galleries can
     * detect it.
     */
    revision: number
    /** In a controller's replica, the time from which its doors deny. Null on a server. */
    snapshotExpiresAt: number | null
  }
  accounts: {
    id: string
    username: string
    role: Role
    /** Empty for an account of the identity provider. */
    passwordHash: string
    /** The provider's issuer and `sub` claim, separated by a space. Null for a local account. */
    oidcSubject: string | null
    /** The authenticator's secret, encrypted. */
    totpSecret: Uint8Array | null
    /** The time step of the last accepted code. Only later ones are accepted. */
    totpCounter: number | null
    disabled: Flag
    createdAt: number
  }
  /** A key has either a `role` or a `collectionId`. */
  apiKeys: {
    id: string
    hash: string
    name: string
    role: Role | null
    collectionId: string | null
    createdAt: number
    lastUsedAt: number | null
  }
  /** `expiresAt` is a sliding expiry, capped at a maximum age from `createdAt`. */
  sessions: { hash: string; accountId: string; createdAt: number; expiresAt: number }
  /**
   * One-time links and codes. `subject` is the id of a person, or of the door to pair. A used invitation
   * has its outcome as `subject`, and authenticates no one.
   */
  links: {
    hash: string
    purpose: 'setup' | 'invitation' | 'used-invitation' | 'personal' | 'pairing' | 'controller-pairing'
    subject: string | null
    expiresAt: number
  }

  people: {
    id: string
    /** The institution's own identifier, which roster imports match on. */
    reference: string | null
    /** `reference`, normalized for case and leading zeros. */
    referenceKey: string | null
    /** Name and reference, normalized for case and accents. Used to search and sort. */
    searchText: string
    name: string
    /** In lower case. */
    email: string | null
    validFrom: string | null
    validUntil: string | null
    /** The interval of a visitor pass, which excludes `passEndsAt`. Both are null for a person without one. */
    passStartsAt: number | null
    passEndsAt: number | null
    /** Doors stay unlocked for at least this long for this person. */
    unlockSeconds: number | null
    suspended: Flag
    /** The primary card, which rosters manage. */
    cardHash: string | null
    cardEnding: string | null
    pinHash: string | null
    /**
     * Time and wording version of the consent to face recognition. Null if consent was never given, or was
     * withdrawn.
     */
    consentedAt: number | null
    consentVersion: string | null
    /** How and when the person last refused face recognition. Null if they never did, or have agreed since. */
    refusal: 'declined' | 'withdrawn' | null
    refusedAt: number | null
    /** The value of `site.revision` when this person's templates or memberships last changed. */
    revision: number
    createdAt: number
  }
  /** The settings of external services, as encrypted JSON. */
  integrations: { name: 'smtp' | 'oidc'; config: Uint8Array }
  /** Undelivered mail. `message` is encrypted JSON. `nextAttemptAt` is null once delivery has been abandoned. */
  mailOutbox: {
    id: string
    personId: string | null
    linkHash: string | null
    message: Uint8Array
    /** Lower values are sent first. */
    priority: number
    attemptCount: number
    nextAttemptAt: number | null
    lastError: string | null
    createdAt: number
    expiresAt: number
  }
  /** The cards that people hold besides their primary one. */
  additionalCards: { hash: string; personId: string; ending: string; createdAt: number }
  /** The dates are inclusive. `note` is free text, so it is stored here and never logged. */
  exemptions: {
    personId: string
    kind: ExemptionKind
    validFrom: string
    validUntil: string
    reason: ExemptionReason
    note: string | null
  }
  /** `visitorHours` is the longest visitor pass that an operator may issue for the group, or null for none. */
  groups: { id: string; name: string; visitorHours: number | null }
  /** The earlier names of renamed groups, in lower case, which a roster may still use. */
  groupAliases: { name: string; groupId: string }
  memberships: { personId: string; groupId: string }
  /** Restrictions that a roster import may lift only with the administrator's approval. */
  restrictions: { personId: string; what: Restriction }
  /** MACs of removed or replaced cards. Erasing the holder keeps the row, with `personId` null. */
  withdrawnCards: { hash: string; personId: string | null; byHand: Flag }
  /** The steps of roster imports that are not yet applied, as JSON. They count once `rosterImports` has their import. */
  rosterBatches: { importId: string; position: number; createdAt: number; steps: string }
  /** The imports that are committed, and still have batches. `settings` is JSON. */
  rosterImports: { id: string; settings: string }
  /** MACs of erased people's references, so that a stale roster does not add them again. */
  erasedReferences: { hash: string }
  /**
   * One row per enrollment. `sealed` holds its encrypted embeddings. A pending row awaits approval and grants
   * no access.
   */
  templates: {
    id: string
    personId: string
    status: 'active' | 'pending'
    descriptor: string
    count: number
    sealed: Uint8Array
    createdAt: number
  }
  /** Two people whose faces were enrolled although they match. Each pair is stored in both orders. */
  lookAlikes: { personId: string; otherId: string }

  doors: {
    id: string
    name: string
    mode: DoorMode
    /** JSON: the periods in which another mode replaces `mode`. */
    modeSchedule: string
    /** Whether card and PIN replace the face check while the camera is broken. */
    cameraFallback: Flag
    headTurns: HeadTurns
    lockdown: Flag
    unlockSeconds: number
    /** The lock's configuration as JSON, encrypted because it contains a password. */
    lock: Uint8Array
    /** The lock's latest failure as JSON, or null if it works. */
    lockFailure: string | null
    /** The controller that serves the door, or null if this database's servers do. */
    controllerId: string | null
    createdAt: number
  }
  /** `windows` is JSON: a weekly schedule. */
  rules: { id: string; doorId: string; groupId: string; windows: string; onHolidays: Flag }
  doorGroups: { id: string; name: string }
  doorGroupMembers: { doorId: string; doorGroupId: string }
  doorGroupRules: { id: string; doorGroupId: string; groupId: string; windows: string; onHolidays: Flag }
  holidays: { date: string; name: string }
  kiosks: {
    id: string
    doorId: string
    hash: string
    pairedAt: number
    lastSeenAt: number | null
    name: string | null
    cameraFailedAt: number | null
  }

  controllers: {
    id: string
    name: string
    /** How long a snapshot stays valid without the server. */
    snapshotSeconds: number
    /** The hash of its credential. Null until it is paired, and after it is revoked. */
    hash: string | null
    pairedAt: number | null
    lastSeenAt: number | null
    /** The origin at which it serves kiosks. */
    url: string | null
    /** Its snapshot has every change up to this audit event. */
    appliedSeq: number | null
    snapshotExpiresAt: number | null
    createdAt: number
  }
  /** The ids of uploaded events, so that a repeated upload is not logged twice. */
  controllerReceipts: { id: string; receivedAt: number }
  /** Requests that wait for a controller, for a few seconds. `actor` and `result` are JSON. */
  controllerCommands: {
    id: string
    controllerId: string
    kind: string
    doorId: string
    actor: string
    expiresAt: number
    delivered: Flag
    result: string | null
  }

  /**
   * `step` is incremented by every request, which makes each token single-use. `cardHash` is the card that
   * started the attempt.
   */
  attempts: {
    id: string
    doorId: string
    kioskId: string
    step: number
    startedAt: number
    expiresAt: number
    cardHash: string | null
  }
  throttles: { key: string; failures: number; lastFailureAt: number; blockedUntil: number }

  /** People are referenced only by id, so erasing a person modifies no event. `detail` is JSON. */
  audit: {
    seq: number
    at: number
    kind: string
    actor: string
    doorId: string | null
    personId: string | null
    attemptId: string | null
    outcome: string | null
    reason: string | null
    detail: string
    mac: string
  }
  /** One row: the signed first and last positions of the hash chain, which make truncation detectable. */
  auditEnds: { id: 1; firstSeq: number; firstPrevious: string; lastSeq: number; lastMac: string; mac: string }
}
