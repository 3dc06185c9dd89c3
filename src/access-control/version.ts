/**
 * Optimistic concurrency control. A record's version is a hash of its editable fields, so every writer changes it,
 * including a roster import and a restore.
 */
import { hash } from 'node:crypto'
import { z } from 'zod'
import { ServiceError } from '../core/index.ts'

export const versionSchema = z.string().max(64).describe('Changes whenever an editable field changes.')
export const expectedVersionSchema = versionSchema
  .optional()
  .describe(
    'The `version` that was read. If it is given and no longer current, the change is refused with 409.',
  )

export const computeVersion = (...fields: unknown[]): string =>
  hash('sha256', JSON.stringify(fields), 'base64url').slice(0, 22)

/** Throws a `conflict` error if `expected` is given and is not `current`. `subject` names the record in the message. */
export function requireVersion(expected: string | undefined, current: string, subject: string): void {
  if (expected === undefined || expected === current) return
  throw new ServiceError(
    'conflict',
    `Someone else has just changed ${subject}, so nothing was saved. Check the current values and try again.`,
  )
}
