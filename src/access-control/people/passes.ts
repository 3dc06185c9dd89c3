/** A visitor pass limits a person's access to an interval that is finer than their dates. */
import { ServiceError } from '../../core/index.ts'
import type { Database } from '../context.ts'
import { parseDateTime } from '../policy/time-zone.ts'
import type { Tables } from '../storage/schema.ts'
import type { Pass, PassInput } from './schemas.ts'

type PassColumns = Pick<Tables['people'], 'passStartsAt' | 'passEndsAt'>

export const HOUR_MS = 3_600_000

export const toPass = ({ passStartsAt, passEndsAt }: PassColumns): Pass | null =>
  passEndsAt === null ? null : { startsAt: passStartsAt ?? 0, endsAt: passEndsAt }

export const toPassColumns = (pass: Pass | null): PassColumns => ({
  passStartsAt: pass?.startsAt ?? null,
  passEndsAt: pass?.endsAt ?? null,
})

/** Converts `input` to epoch milliseconds. `defaultStart` applies if it has no `startsAt`. */
export async function resolvePass(db: Database, input: PassInput, defaultStart: number): Promise<Pass> {
  const { timeZone } = await db.selectFrom('site').select('timeZone').executeTakeFirstOrThrow()
  const toEpochMs = (time: string | number): number =>
    typeof time === 'number' ? Math.floor(time) : parseDateTime(time, timeZone)
  const startsAt = toEpochMs(input.startsAt ?? defaultStart)
  const endsAt = toEpochMs(input.endsAt ?? startsAt + (input.hours ?? 0) * HOUR_MS)
  if (endsAt <= startsAt)
    throw new ServiceError('invalid', 'A pass must end after it starts. Correct its times.')
  return { startsAt, endsAt }
}
