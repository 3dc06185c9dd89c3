/** The messages between a controller and its server. The controller sends every request. */
import { z } from 'zod'
import type { Actor } from '../context.ts'
import { pairInputSchema } from '../devices/schemas.ts'
import { idSchema } from '../people/fields.ts'
import type { RowSets } from './tables.ts'

/** Limits of one exchange, which keep it short enough that a change does not wait behind a bulk transfer. */
export const MAX_PEOPLE_PER_SYNC = 250
export const MAX_EVENTS_PER_SYNC = 500

const timeSchema = z.int().min(0).max(8.64e15)
const tokenSchema = z.string().min(1).max(100)
const optionalTextSchema = z.string().max(200).nullable()

export const controllerPairInputSchema = pairInputSchema.extend({
  publicKey: tokenSchema.optional().describe('The key of the site that it was paired with before.'),
})
export const controllerCredentialsSchema = z.object({
  credential: z.string(),
  encryptionKey: z.string().describe('Decrypts the snapshots of this pairing.'),
  publicKey: z.string().describe("Verifies the site's Ed25519 signatures."),
})

/** A position in the site's history, and the groups whose members were sent up to there. */
const cursorSchema = z.object({
  seq: z.int(),
  mac: z.string().max(100),
  revision: z.int(),
  groupIds: z.array(idSchema),
})

/** A row of the controller's audit log. Its `mac` identifies it. */
const uploadedEventSchema = z.object({
  mac: tokenSchema,
  at: timeSchema,
  kind: z.string().regex(/^[\w.-]{1,100}$/),
  actor: z.string().regex(/^(system|[a-z-]{1,30}:[\w-]{1,64})$/),
  doorId: optionalTextSchema,
  personId: optionalTextSchema,
  attemptId: optionalTextSchema,
  outcome: optionalTextSchema,
  reason: optionalTextSchema,
  detail: z.string(),
})

export const syncRequestSchema = z.object({
  nonce: tokenSchema.describe('The response is bound to it, so that it cannot be replayed.'),
  cursor: cursorSchema.optional(),
  tablesDigest: tokenSchema.optional(),
  personIds: z.array(idSchema).max(MAX_PEOPLE_PER_SYNC).describe('Stale people to send.'),
  status: z
    .object({
      url: z
        .url({ protocol: /^https?$/ })
        .max(300)
        .optional(),
      appliedSeq: z.int().optional(),
      snapshotExpiresAt: timeSchema,
    })
    .optional(),
  isStalled: z
    .boolean()
    .optional()
    .describe('It could not apply the last response, so it counts as offline.'),
  events: z.array(uploadedEventSchema).max(MAX_EVENTS_PER_SYNC),
  rows: z.record(z.string(), z.array(z.record(z.string(), z.union([z.string(), z.int(), z.null()])))),
  results: z.array(z.object({ id: idSchema, result: z.string().max(10_000) })).max(1000),
})

export const envelopeSchema = z.object({ ciphertext: z.string(), signature: z.string() })

export type ControllerPairInput = z.infer<typeof controllerPairInputSchema>
export type ControllerCredentials = z.infer<typeof controllerCredentialsSchema>
export type Cursor = z.infer<typeof cursorSchema>
export type UploadedEvent = z.infer<typeof uploadedEventSchema>
export type SyncRequest = z.infer<typeof syncRequestSchema>
export type Envelope = z.infer<typeof envelopeSchema>

export interface Command {
  readonly id: string
  readonly kind: string
  readonly doorId: string
  readonly actor: Actor
  readonly expiresAt: number
}

/** What has changed since a cursor. Encrypted columns are in plain base64. */
export interface SnapshotUpdate {
  readonly cursor: Cursor
  /** Every table that is not about people, if any differs from the request's `tablesDigest`. */
  readonly tables?: {
    readonly digest: string
    readonly rows: RowSets
    readonly macKeys: Record<string, string>
  }
  /** All rows of the people `ids`. Whoever has none is erased, or has no rule at the controller's doors. */
  readonly people: { readonly ids: readonly string[]; readonly rows: RowSets }
  /** Changed people who did not fit. The controller must request them. */
  readonly stalePersonIds: readonly string[]
  /** Set if the cursor was missing or unknown. The snapshot then has only `people` and `stalePersonIds`. */
  readonly isReset: boolean
}

/** The contents of an envelope. */
export interface SyncResponse extends SnapshotUpdate {
  /** The server's database format. */
  readonly format: number
  /** The server's time when it began and finished handling the request. */
  readonly receivedAt: number
  readonly sentAt: number
  readonly lifetimeMs: number
  readonly commands: readonly Command[]
}
