import type { Database, Transaction } from '../context.ts'
import type { SiteKeys } from '../storage/keys.ts'
import type { Tables } from '../storage/schema.ts'

export type AuditRow = Tables['audit']
export type ChainEnds = Omit<Tables['auditEnds'], 'id' | 'mac'>

/**
 * Kind of the event that is appended when the chain fails verification during a write, so that the evidence
 * persists.
 */
export const CHAIN_BROKEN_KIND = 'audit.broken'

/** Computes the MAC of an audit event. Including `previousMac` chains it to all earlier events. */
export function computeEventMac(keys: SiteKeys, previousMac: string, row: Omit<AuditRow, 'mac'>): string {
  const { seq, at, kind, actor, doorId, personId, attemptId, outcome, reason, detail } = row
  const fields = [previousMac, seq, at, kind, actor, doorId, personId, attemptId, outcome, reason, detail]
  return keys.computeMac('audit event', JSON.stringify(fields))
}

function signChainEnds(
  keys: SiteKeys,
  { firstSeq, firstPrevious, lastSeq, lastMac }: ChainEnds,
): Tables['auditEnds'] {
  const mac = keys.computeMac('audit ends', JSON.stringify([firstSeq, firstPrevious, lastSeq, lastMac]))
  return { id: 1, firstSeq, firstPrevious, lastSeq, lastMac, mac }
}

export async function writeChainEnds(keys: SiteKeys, trx: Transaction, ends: ChainEnds): Promise<void> {
  const row = signChainEnds(keys, ends)
  await trx
    .insertInto('auditEnds')
    .values(row)
    .onConflict((conflict) => conflict.column('id').doUpdateSet(row))
    .execute()
}

/**
 * Reads the signed ends of the chain and, in the same snapshot, the `lowest` and `highest` stored sequence
 * numbers. Returns undefined if the row is missing or its MAC is invalid.
 */
export async function readChainEnds(
  keys: SiteKeys,
  db: Database,
): Promise<(ChainEnds & { lowest: number | null; highest: number | null }) | undefined> {
  const row = await db
    .selectFrom('auditEnds')
    .selectAll()
    .select((eb) => [
      eb.selectFrom('audit').select('seq').orderBy('seq').limit(1).as('lowest'),
      eb.selectFrom('audit').select('seq').orderBy('seq', 'desc').limit(1).as('highest'),
    ])
    .where('id', '=', 1)
    .executeTakeFirst()
  return row && row.mac === signChainEnds(keys, row).mac ? row : undefined
}

export function initializeChain(keys: SiteKeys, trx: Transaction): Promise<void> {
  return writeChainEnds(keys, trx, { firstSeq: 1, firstPrevious: '', lastSeq: 0, lastMac: '' })
}
