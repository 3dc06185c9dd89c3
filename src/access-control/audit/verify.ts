import { setImmediate } from 'node:timers/promises'
import type { Site } from '../context.ts'
import { CHAIN_BROKEN_KIND, computeEventMac, readChainEnds } from './chain.ts'
import type { AuditVerification } from './schemas.ts'

const BATCH_SIZE = 1000
const MAX_PROBLEMS = 20

const formatTime = (at: number): string => new Date(at).toJSON() ?? 'an impossible time'
const describeMissingEvents = (first: number, last: number): string =>
  first === last ? `Event ${first} is missing.` : `Events ${first} to ${last} are missing.`

/** Verifies the MAC and the chain link of every event. Safe to run concurrently with appends and pruning. */
export async function verifyAudit({ db, keys }: Pick<Site, 'db' | 'keys'>): Promise<AuditVerification> {
  const problems: AuditVerification['problems'] = []
  const addProblem = (seq: number, message: string): void => {
    if (problems.length < MAX_PROBLEMS) problems.push({ seq, message })
  }
  const ends = await readChainEnds(keys, db)
  if (!ends)
    addProblem(
      0,
      "The signed note of the log's first and last events is missing or altered, so either end may have been cut off.",
    )
  else if (ends.lowest !== null && ends.lowest < ends.firstSeq) {
    addProblem(ends.lowest, `Event ${ends.lowest} was added before the log's signed start.`)
  }

  const lastSeq = ends?.lastSeq ?? Number.MAX_SAFE_INTEGER
  let head = { seq: (ends?.firstSeq ?? 1) - 1, mac: ends?.firstPrevious ?? '' }
  let events = 0
  while (head.seq < lastSeq) {
    const remaining = db
      .selectFrom('audit')
      .selectAll()
      .where('seq', '>', head.seq)
      .where('seq', '<=', lastSeq)
    const rows = await remaining.orderBy('seq').limit(BATCH_SIZE).execute()
    if (rows[0]?.seq !== head.seq + 1) {
      const currentEnds = await readChainEnds(keys, db)
      if (currentEnds && currentEnds.firstSeq > head.seq + 1) {
        head = { seq: currentEnds.firstSeq - 1, mac: currentEnds.firstPrevious }
        continue
      }
      if (rows.length === 0) break
    }
    for (const row of rows) {
      const { seq, at } = row
      if (seq !== head.seq + 1) {
        addProblem(
          head.seq + 1,
          `${describeMissingEvents(head.seq + 1, seq - 1)} The log goes on at ${formatTime(at)}.`,
        )
      } else if (row.mac !== computeEventMac(keys, head.mac, row)) {
        addProblem(
          seq,
          `Event ${seq}, dated ${formatTime(at)}, does not match its signature: it was altered or moved.`,
        )
      } else if (row.kind === CHAIN_BROKEN_KIND) {
        addProblem(
          seq,
          `At ${formatTime(at)} (event ${seq}) the server found the log altered. Earlier events may be missing.`,
        )
      }
      head = { seq, mac: row.mac }
    }
    events += rows.length
    await setImmediate()
  }

  if (ends && head.seq < lastSeq)
    addProblem(head.seq + 1, `${describeMissingEvents(head.seq + 1, lastSeq)} The log's end was cut off.`)
  if (ends && head.seq === lastSeq && head.mac !== ends.lastMac)
    addProblem(lastSeq, `Event ${lastSeq} is not the one that was signed as the last.`)
  if (ends && (ends.highest ?? 0) > lastSeq)
    addProblem(lastSeq + 1, `Events were added after event ${lastSeq}, the log's signed end.`)
  const intact = problems.length === 0
  const message = intact
    ? `The audit log is intact: ${events.toLocaleString('en')} ${events === 1 ? 'event' : 'events'} checked.`
    : `The audit log has been altered. ${problems[0].message} Keep a copy of it, and compare it with a backup.`
  return { intact, events, head, problems, message }
}
