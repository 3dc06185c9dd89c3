/** Reads events for display: with names, with the lock's answer to each grant, and under the time that they happened. */
import { sql } from 'kysely'
import type { Database } from '../context.ts'
import { parseEventDetail } from './detail.ts'
import type { SequenceSelection } from './filter.ts'
import { loadDeletedNames } from './names.ts'
import type { AuditEvent } from './schemas.ts'

export type EventReader = (selection: SequenceSelection, direction: 'asc' | 'desc') => Promise<AuditEvent[]>

/** If `personId` is given, an event about several people is presented as that person's own. */
export async function createEventReader(db: Database, personId?: string): Promise<EventReader> {
  const deletedNames = await loadDeletedNames(db)
  return async (selection, direction) => {
    const rows = await db
      .selectFrom('audit')
      .leftJoin('people', (join) => join.on('people.id', '=', personId || sql.ref<string>('audit.personId')))
      .leftJoin('doors', 'doors.id', 'audit.doorId')
      .leftJoin('accounts', (join) =>
        join.on('accounts.id', '=', sql<string>`substr(audit.actor, length('account:') + 1)`),
      )
      .leftJoin('kiosks', (join) =>
        join.on('kiosks.id', '=', sql<string>`substr(audit.actor, length('kiosk:') + 1)`),
      )
      .leftJoin('audit as answer', (join) =>
        join
          .on(
            'answer.attemptId',
            '=',
            sql<string>`case when audit.outcome = 'granted' then audit."attemptId" end`,
          )
          .on(sql`(answer.kind || '')`, '=', 'lock.answered'),
      )
      .select([
        'audit.seq',
        'audit.at',
        'audit.kind',
        'audit.actor',
        'audit.outcome',
        'audit.reason',
        'audit.detail',
      ])
      .select(['audit.attemptId', 'audit.personId', 'audit.doorId'])
      .select(['people.name as personName', 'people.reference as personReference', 'doors.name as doorName'])
      .select(['accounts.username as actorName', 'kiosks.name as kioskName'])
      .select(['answer.outcome as lock', 'answer.detail as lockAnswer'])
      .where('audit.seq', 'in', selection)
      .orderBy('audit.seq', direction)
      .execute()
    return rows.map((row): AuditEvent => {
      const detail = parseEventDetail(row.detail)
      const isDecision = row.kind === 'entry.decided'
      const actorId = row.actor.slice(row.actor.indexOf(':') + 1)
      if (personId) delete detail.personIds
      return {
        ...row,
        // See `IS_LATE_EVENT`.
        at: isDecision && typeof detail.expiresAt === 'number' ? detail.expiresAt : row.at,
        personId: personId || row.personId,
        doorName: row.doorName ?? deletedNames.door.get(row.doorId ?? '') ?? null,
        actorName:
          row.actorName ??
          deletedNames.account.get(actorId) ??
          deletedNames['api-key'].get(actorId) ??
          deletedNames.controller.get(actorId) ??
          null,
        kioskName: row.kioskName ?? deletedNames.kiosk.get(actorId) ?? null,
        lock:
          (isDecision || row.kind === 'door.unlocked-remotely') && row.outcome === 'granted'
            ? (row.lock ?? 'unknown')
            : null,
        lockAnswer: row.lockAnswer && String(parseEventDetail(row.lockAnswer).answer ?? ''),
        detail,
      }
    })
  }
}
