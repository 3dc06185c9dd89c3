/**
 * SQL conditions on the signed fields of events. Partial indexes use the same text, which a query must repeat for the
 * planner to use them. Concatenating '' keeps it from choosing a column's own index instead.
 */
import { type RawBuilder, sql } from 'kysely'

/** A roster's event about several people, whose ids are in `detail.personIds`. */
export const IS_BATCH_EVENT: RawBuilder<boolean> = sql.raw(
  `(reason || '') = 'roster' and ("personId" || '') is null`,
)

/**
 * An abandoned attempt that was logged under database format 1 or 2. Its `at` is the time of a later cleanup, and the
 * attempt's own time is `expiresAt`, the last field of `detail`.
 */
export const IS_LATE_EVENT: RawBuilder<boolean> = sql.raw(
  `(kind || '') = 'entry.decided' and detail like '%"expiresAt":_____________}'`,
)

/** The 13 digits of a late event's `expiresAt`. They stay text, because a cast would fail on a tampered event. */
export const LATE_EVENT_TIME: RawBuilder<string> = sql.raw('substr(detail, length(detail) - 13, 13)')
