/** Translates a filter into queries for the sequence numbers of the matching events. */
import { type RawBuilder, type SelectQueryBuilder, sql } from 'kysely'
import type { Database } from '../context.ts'
import type { Tables } from '../storage/schema.ts'
import { IS_BATCH_EVENT, IS_LATE_EVENT, LATE_EVENT_TIME } from './conditions.ts'
import type { ParsedAuditQuery } from './schemas.ts'

type EventSelection = SelectQueryBuilder<Tables, 'audit', object>
export type SequenceSelection = SelectQueryBuilder<Tables, 'audit', { seq: number }>

/** Ordered by selectivity, highest first. */
const FILTER_COLUMNS = ['attemptId', 'personId', 'doorId', 'actor', 'reason', 'outcome'] as const
/** The largest time of 13 digits. */
const MAX_TIME = 1e13 - 1

interface FilterTerm {
  readonly column: (typeof FILTER_COLUMNS)[number] | 'kind'
  readonly values: string[]
}

/** Lists the distinct event kinds in the log, with one index seek per kind. */
export async function listAuditKinds(db: Database): Promise<string[]> {
  const kinds: string[] = []
  for (;;) {
    const remaining = db
      .selectFrom('audit')
      .select('kind')
      .where('kind', '>', kinds.at(-1) ?? '')
    const next = await remaining.orderBy('kind').limit(1).executeTakeFirst()
    if (!next) return kinds
    kinds.push(next.kind)
  }
}

/** The conditions that an ordinary event and a `late` one are within the period of `query`, if it has one. */
function getPeriodConditions({
  from,
  to,
}: ParsedAuditQuery): Record<'ordinary' | 'late', RawBuilder<boolean>> | undefined {
  if (from === undefined && to === undefined) return undefined
  const [start, end] = [from ?? 0, to ?? Number.MAX_SAFE_INTEGER]
  const toDigits = (time: number): string => String(Math.min(time, MAX_TIME)).padStart(13, '0')
  return {
    ordinary: sql`at >= ${start} and at < ${end}`,
    late: sql`${LATE_EVENT_TIME} >= ${toDigits(start)} and ${LATE_EVENT_TIME} < ${toDigits(end)}`,
  }
}

/**
 * Returns the lowest and highest sequence numbers that can match. Timestamps are not monotonic, because the clock can
 * be set back, and an abandoned attempt is logged after it began.
 */
export async function findSequenceRange(db: Database, query: ParsedAuditQuery): Promise<[number, number]> {
  const period = getPeriodConditions(query)
  const bounds = period
    ? sql`select min(seq) as low, max(seq) as high from audit where ${period.ordinary}
        union all select min(seq + 0), max(seq + 0) from audit where ${IS_LATE_EVENT} and ${period.late}`
    : sql`select (select min(seq) from audit) as low, (select max(seq) from audit) as high`
  const { rows } = await bounds.$castTo<{ low: number | null; high: number | null }>().execute(db)
  return [
    Math.max(Math.min(...rows.map(({ low }) => low ?? Infinity)), (query.after ?? -1) + 1),
    Math.min(Math.max(...rows.map(({ high }) => high ?? 0)), (query.before ?? Infinity) - 1),
  ]
}

/** The condition that an event is a grant whose unlock had the result `lock`. */
function getLockCondition(lock: NonNullable<ParsedAuditQuery['lock']>): RawBuilder<boolean> {
  const answers = sql`select "attemptId" from audit as answer where (answer.kind || '') = 'lock.answered'`
  const ownAnswers = sql`${answers} and answer."attemptId" = audit."attemptId"`
  const conditions = {
    unlocked: sql`exists (${ownAnswers} and (answer.outcome || '') <> 'failed')`,
    // Failures are rare, so listing them is faster than looking up the answer to every grant.
    failed: sql`("attemptId" || '') in (${answers} and answer.outcome = 'failed')`,
    unknown: sql`not exists (${ownAnswers})`,
  }
  return sql`(outcome || '') = 'granted' and ${conditions[lock]}`
}

/** Returns a function that selects the matches from `start` to `end` inclusive, or undefined if none can exist. */
export async function compileFilter(
  db: Database,
  query: ParsedAuditQuery,
): Promise<((start: number, end: number) => SequenceSelection) | undefined> {
  const { kind, personId, lock, perAttempt } = query
  const terms: FilterTerm[] = FILTER_COLUMNS.flatMap((column) =>
    query[column] ? { column, values: [query[column]] } : [],
  )
  if (kind) {
    const values = (await listAuditKinds(db)).filter(
      (stored) => stored === kind || stored.startsWith(`${kind}.`),
    )
    if (values.length === 0) return undefined
    terms.push({ column: 'kind', values })
  }
  let events: EventSelection = db.selectFrom('audit')
  const period = getPeriodConditions(query)
  if (period)
    events = events.where(
      sql<boolean>`case when ${IS_LATE_EVENT} then ${period.late} else ${period.ordinary} end`,
    )
  if (perAttempt === 'true') events = events.where(sql`(kind || '')`, '<>', 'lock.answered')
  if (lock) events = events.where(getLockCondition(lock))

  // Concatenating '' disables a column's index, which forces the planner to use the most selective one.
  const addUnindexedTerm = (selection: EventSelection, { column, values }: FilterTerm): EventSelection =>
    selection.where(sql`(${sql.ref(column)} || '')`, 'in', values)
  // For unselective filters, intersecting their indexes is faster than scanning every row that matches one of them.
  const isSelective = query.attemptId || personId
  const [indexedTerm, ...otherTerms] = terms
  const intersectedTerms = otherTerms.filter(({ values }) => !isSelective && values.length === 1)
  const matches = otherTerms
    .filter((term) => !intersectedTerms.includes(term))
    .reduce(
      addUnindexedTerm,
      indexedTerm ? events.where(indexedTerm.column, 'in', indexedTerm.values) : events,
    )
  const batchMatches =
    personId &&
    terms
      .filter(({ column }) => column !== 'personId')
      .reduce(addUnindexedTerm, events.where(IS_BATCH_EVENT))
      .where(sql<boolean>`detail like ${`%"personIds":%"${personId.replace(/[!%_]/g, '!$&')}"%`} escape '!'`)

  return (start, end) => {
    const selectRange = (selection: EventSelection): SequenceSelection =>
      selection.select('seq').where('seq', '>=', start).where('seq', '<=', end)
    return selectRange(matches)
      .intersect(
        intersectedTerms.map(({ column, values }) =>
          selectRange(db.selectFrom('audit').where(column, '=', values[0])),
        ),
      )
      .unionAll(batchMatches ? [selectRange(batchMatches)] : [])
  }
}
