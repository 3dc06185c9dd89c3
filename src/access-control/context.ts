import type { Kysely, Transaction as KyselyTransaction } from 'kysely'
import type { Random } from '../core/index.ts'
import type { Store } from '../database/index.ts'
import type { SiteKeys } from './storage/keys.ts'
import type { Role, Tables } from './storage/schema.ts'

/** The site's database, or a transaction on it. */
export type Database = Kysely<Tables>
export type Transaction = KyselyTransaction<Tables>

/** The external dependencies of the access control logic: database, keys, clock and random source. */
export interface Site extends Store<Tables> {
  /** Removes erased people and templates from the database's files. Call it after the erasing transaction commits. */
  scrub(): Promise<void>
  readonly keys: SiteKeys
  clock(): number
  /** Random source for liveness challenges. */
  readonly random: Random
}

/** The principal that performs an operation, as recorded in the audit log. */
export type Actor =
  | { readonly kind: 'account'; readonly id: string; readonly role: Role }
  | { readonly kind: 'api-key'; readonly id: string; readonly role: Role }
  | { readonly kind: 'collection-key'; readonly id: string; readonly collectionId: string }
  | { readonly kind: 'kiosk'; readonly id: string; readonly doorId: string }
  | { readonly kind: 'controller'; readonly id: string }
  | { readonly kind: 'invitee'; readonly id: string }
  | { readonly kind: 'person'; readonly id: string; readonly linkHash: string }
  | { readonly kind: 'system' }

export type KioskActor = Extract<Actor, { kind: 'kiosk' }>
export type ControllerActor = Extract<Actor, { kind: 'controller' }>
