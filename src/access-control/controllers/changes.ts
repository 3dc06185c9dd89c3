/** Uses the audit log as a change feed: it says whom to send again, and the tables say what to send. */
import { parseEventDetail } from '../audit/detail.ts'
import type { Database } from '../context.ts'
import type { Tables } from '../storage/schema.ts'

export type ChangeEvent = Pick<Tables['audit'], 'seq' | 'at' | 'kind' | 'doorId' | 'personId'> & {
  readonly detail: Record<string, unknown>
  /** Everyone whom the event is about. */
  readonly personIds: readonly string[]
}

/** Whether `kind` is something that happens at a door, rather than a change of people, rules or configuration. */
export const isDoorActivity = (kind: string): boolean =>
  /^((entry|lock|reader|schedule)\.|kiosk\.camera-|alarm\.(raised|cleared)$|door\.(opened|closed|exit-requested|unlocked-remotely)$)/.test(
    kind,
  )

/** Lists the events after `seq` that are no door activity, newest first. The query omits the most frequent kinds. */
export async function listChangeEvents(db: Database, seq: number): Promise<ChangeEvent[]> {
  const rows = await db
    .selectFrom('audit')
    .select(['seq', 'at', 'kind', 'doorId', 'personId', 'detail'])
    .where('seq', '>', seq)
    .where('kind', 'not like', 'entry.%')
    .where('kind', 'not like', 'lock.%')
    .orderBy('seq', 'desc')
    .execute()
  return rows
    .filter(({ kind }) => !isDoorActivity(kind))
    .map((row) => {
      const detail = parseEventDetail(row.detail)
      const batchIds = Array.isArray(detail.personIds) ? detail.personIds.map(String) : []
      return { ...row, detail, personIds: row.personId === null ? batchIds : [row.personId] }
    })
}
