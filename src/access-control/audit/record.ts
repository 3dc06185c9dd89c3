import { Mutex } from 'async-mutex'
import { splitIntoBatches } from '../../database/index.ts'
import type { Actor, Site, Transaction } from '../context.ts'
import {
  type AuditRow,
  CHAIN_BROKEN_KIND,
  type ChainEnds,
  computeEventMac,
  readChainEnds,
  writeChainEnds,
} from './chain.ts'

export interface NewAuditEvent {
  /** `<subject>.<action>`, such as `person.created`. */
  readonly kind: string
  /** A string is the actor of an event that a controller logged, in its stored form. */
  readonly actor: Actor | string
  /** When it happened. Default: now. */
  readonly at?: number
  readonly doorId?: string | null
  readonly personId?: string | null
  readonly attemptId?: string | null
  readonly outcome?: string | null
  readonly reason?: string | null
  /** Must not contain a person's name, a secret or biometric data, because events are immutable. */
  readonly detail?: Readonly<Record<string, unknown>>
}

/**
 * Replaces NUL characters and lone surrogates, which databases do not round-trip, so that the stored text
 * matches its MAC.
 */
function sanitizeText(text: string | null | undefined): string | null {
  return text?.replaceAll('\0', '\ufffd').replace(/\p{Cs}/gu, '\ufffd') ?? null
}

const formatActor = (actor: Actor): string =>
  actor.kind === 'system' ? 'system' : `${actor.kind}:${actor.id}`

function createNextRow(
  site: Site,
  { seq, mac }: Pick<AuditRow, 'seq' | 'mac'>,
  event: NewAuditEvent,
): AuditRow {
  const { actor } = event
  const row = {
    seq: seq + 1,
    at: Math.floor(event.at ?? site.clock()),
    kind: event.kind,
    actor: typeof actor === 'string' ? actor : formatActor(actor),
    doorId: sanitizeText(event.doorId),
    personId: sanitizeText(event.personId),
    attemptId: sanitizeText(event.attemptId),
    outcome: sanitizeText(event.outcome),
    reason: sanitizeText(event.reason),
    detail: JSON.stringify(event.detail ?? {}),
  }
  return { ...row, mac: computeEventMac(site.keys, mac, row) }
}

async function appendEvents(
  site: Site,
  trx: Transaction,
  ends: ChainEnds,
  events: readonly NewAuditEvent[],
): Promise<ChainEnds> {
  let head = { seq: ends.lastSeq, mac: ends.lastMac }
  for (const batch of splitIntoBatches(events)) {
    const rows = batch.map((event) => (head = createNextRow(site, head, event)) as AuditRow)
    await trx.insertInto('audit').values(rows).execute()
  }
  return { ...ends, lastSeq: head.seq, lastMac: head.mac }
}

/**
 * Returns the chain ends to append to. If the signed ends are invalid, it rebuilds them from the stored
 * events and appends an `audit.broken` event: re-signing silently would hide the tampering, and throwing
 * would disable every door.
 */
export async function recoverChainEnds(site: Site, trx: Transaction): Promise<ChainEnds> {
  const ends = await readChainEnds(site.keys, trx)
  if (ends && (ends.highest ?? 0) <= ends.lastSeq) return ends
  const query = trx.selectFrom('audit').select(['seq', 'mac']).limit(1)
  const firstEvent = await query.orderBy('seq').executeTakeFirst()
  const lastEvent = await query.orderBy('seq', 'desc').executeTakeFirst()
  const storedEnds = {
    firstSeq: ends?.firstSeq ?? firstEvent?.seq ?? 1,
    firstPrevious: ends?.firstPrevious ?? '',
    lastSeq: lastEvent?.seq ?? 0,
    lastMac: lastEvent?.mac ?? '',
  }
  return appendEvents(site, trx, storedEnds, [{ kind: CHAIN_BROKEN_KIND, actor: { kind: 'system' } }])
}

/** Serializes the appends within each transaction, so that concurrent calls get distinct sequence numbers. */
const appendMutexes = new WeakMap<Transaction, Mutex>()

/**
 * Appends `events` to the audit log within `trx`, the transaction that makes the change. Returns the last
 * sequence number.
 */
export function recordEvents(
  site: Site,
  trx: Transaction,
  events: readonly NewAuditEvent[],
): Promise<number> {
  const mutex = appendMutexes.getOrInsertComputed(trx, () => new Mutex())
  return mutex.runExclusive(async () => {
    const ends = await appendEvents(site, trx, await recoverChainEnds(site, trx), events)
    await writeChainEnds(site.keys, trx, ends)
    return ends.lastSeq
  })
}

export function recordEvent(site: Site, trx: Transaction, event: NewAuditEvent): Promise<number> {
  return recordEvents(site, trx, [event])
}
