/** Seeds a site of any size with a year's audit log, by direct inserts so that it takes seconds. */
import { randomUUID } from 'node:crypto'
import { sql } from 'kysely'
import {
  type AuditRow,
  computeEventMac,
  readChainEnds,
  writeChainEnds,
} from '../../src/access-control/audit/chain.ts'
import type { Actor, Site, Transaction } from '../../src/access-control/context.ts'
import { createPairing, pairKiosk } from '../../src/access-control/devices/kiosks.ts'
import { encryptTemplate } from '../../src/access-control/faces/templates.ts'
import { openSite } from '../../src/access-control/lifecycle/open.ts'
import { parseCard } from '../../src/access-control/people/cards.ts'
import { createPersonRow, toPersonColumns } from '../../src/access-control/people/people.ts'
import { setPin } from '../../src/access-control/people/pins.ts'
import { createDoor, setRules } from '../../src/access-control/policy/index.ts'
import { createSeededRandom, sampleGaussian } from '../../src/core/random.ts'
import { splitIntoBatches } from '../../src/database/batches.ts'
import { type Embedding, quantizeEmbedding, requireEmbedding } from '../../src/face/embedding/embedding.ts'
import { facespace } from '../built.ts'
import { getScratchPath } from '../harness.ts'

/** The number of people who have no face enrolled, and use card and PIN. */
export const PIN_USER_COUNT = 8
const DOOR_COUNT = 50
export const PIN = '493817'
export const GROUP_ID = 'everyone'
const SYSTEM_ACTOR: Actor = { kind: 'system' }
const ALL_WEEK = [{ days: [1, 2, 3, 4, 5, 6, 7], from: '00:00', to: '24:00' }]
const LOG_SPAN_MS = 360 * 86_400_000

export const getCardNumber = (person: number): string => String(40_000_000 + person)

export interface SeededSite {
  readonly data: string
  /** Person IDs. Person i has the reference i, and the PIN users follow the enrolled people. */
  readonly people: string[]
  readonly enrolled: number
  readonly events: number
  /** Each door has a paired kiosk. */
  readonly doors: { id: string; credential: string }[]
}

/** The first `sameFaceCount` people have the face in `photo`. The other embeddings are synthetic. */
async function addPeople(
  site: Site,
  trx: Transaction,
  count: number,
  photo: Buffer,
  sameFaceCount: number,
): Promise<string[]> {
  const embedding = requireEmbedding((await facespace.embedFaces(photo, { search: 'near' }))[0])
  const random = createSeededRandom(1)
  const createSyntheticEmbedding = (): Embedding =>
    quantizeEmbedding(
      embedding.descriptor,
      Array.from({ length: embedding.vector.length }, () => sampleGaussian(random)),
    )
  const personIds: string[] = Array.from({ length: count + PIN_USER_COUNT }, () => randomUUID())
  const indexById = new Map(personIds.map((id, i) => [id, i]))
  await trx.insertInto('groups').values({ id: GROUP_ID, name: 'Everyone' }).execute()
  for (const ids of splitIntoBatches(personIds)) {
    const people = ids.map((id) => {
      const reference = String(indexById.get(id))
      const name = `Person ${reference}`
      const columns = toPersonColumns({
        name,
        reference,
        validFrom: null,
        validUntil: null,
        suspended: false,
      })
      return {
        ...createPersonRow(name, site.clock()),
        ...columns,
        id,
        cardHash: parseCard(site, getCardNumber(indexById.get(id)!)).cardHash,
      }
    })
    const templates = ids
      .filter((id) => indexById.get(id)! < count)
      .map((id) => {
        const face = indexById.get(id)! < sameFaceCount ? embedding : createSyntheticEmbedding()
        return encryptTemplate(site, id, 'active', [face, face, face])
      })
    const memberships = ids.map((personId) => ({ personId, groupId: GROUP_ID }))
    await trx.insertInto('people').values(people).execute()
    await trx.insertInto('memberships').values(memberships).execute()
    if (templates.length > 0) await trx.insertInto('templates').values(templates).execute()
  }
  return personIds
}

/** Inserts signed grants and lock results, split evenly between two doors. */
async function addEvents(
  site: Site,
  trx: Transaction,
  { events: count, people, doors }: SeededSite,
): Promise<void> {
  const ends = (await readChainEnds(site.keys, trx))!
  const { rows: indexes } = await sql<{ name: string; sql: string }>`
    select name, sql from sqlite_schema where type = 'index' and tbl_name = 'audit'`.execute(trx)
  for (const { name } of indexes) await sql`drop index ${sql.id(name)}`.execute(trx)
  let last = { seq: ends.lastSeq, mac: ends.lastMac }
  const createEvent = (i: number): AuditRow => {
    const [attempt, isLockEvent] = [i >> 1, i % 2 === 1]
    const row = {
      seq: last.seq + 1,
      at: site.clock() - LOG_SPAN_MS + i * Math.floor(LOG_SPAN_MS / count),
      kind: isLockEvent ? 'lock.answered' : 'entry.decided',
      actor: `kiosk:${doors[attempt % 2].id}`,
      doorId: doors[attempt % 2].id,
      personId: people[attempt % people.length],
      attemptId: String(attempt).padStart(36, '0'),
      outcome: isLockEvent ? 'confirmed' : 'granted',
      reason: isLockEvent ? null : 'face',
      detail: isLockEvent ? '{"answer":"The relay switched."}' : '{}',
    }
    const signed = { ...row, mac: computeEventMac(site.keys, last.mac, row) }
    last = signed
    return signed
  }
  for (let first = 0; first < count; first += 5000) {
    const rows = Array.from({ length: Math.min(5000, count - first) }, (_, i) => createEvent(first + i))
    const columns = Object.keys(rows[0])
    const values = columns.map((_, i) => sql`value ->> ${sql.lit(i)}`)
    await sql`insert into audit (${sql.join(columns.map((name) => sql.id(name)))})
      select ${sql.join(values)} from json_each(${JSON.stringify(rows.map(Object.values))})`.execute(trx)
  }
  for (const index of indexes) await sql.raw(index.sql).execute(trx)
  await writeChainEnds(site.keys, trx, { ...ends, lastSeq: last.seq, lastMac: last.mac })
}

/** The doors are face-only, because a 1:N search is the slowest decision. Their locks are simulated. */
export async function seedSite(
  enrolled: number,
  events: number,
  photo: Buffer,
  sameFaceCount: number,
): Promise<SeededSite> {
  const data = getScratchPath(randomUUID())
  const site = await openSite({ data })
  const people = await site.write((trx) => addPeople(site, trx, enrolled, photo, sameFaceCount))
  for (const id of people.slice(enrolled)) await setPin(site, SYSTEM_ACTOR, id, { pin: PIN })
  const doors: SeededSite['doors'] = []
  for (let i = 0; i < DOOR_COUNT; i++) {
    const { id } = await createDoor(site, SYSTEM_ACTOR, {
      name: `Door ${i}`,
      mode: 'face-only',
      acknowledgeFaceOnly: true,
    })
    await setRules(site, SYSTEM_ACTOR, id, { rules: [{ groupId: GROUP_ID, windows: ALL_WEEK }] })
    const { credential } = await pairKiosk(site, await createPairing(site, SYSTEM_ACTOR, id))
    doors.push({ id, credential })
  }
  const seededSite = { data, people, enrolled, events, doors }
  await site.write((trx) => addEvents(site, trx, seededSite))
  await site.close()
  return seededSite
}
