/** What a controller stores besides the site's tables. */
import { sql } from 'kysely'
import type { Transaction } from '../../context.ts'
import type { ControllerCredentials, Cursor } from '../protocol.ts'
import type { ClockCheckpoint } from './clock.ts'

export interface ReplicaState {
  /** `codeHash` recognizes the code that was used, so that a command line that still has it keeps working. */
  readonly pairing?: ControllerCredentials & { readonly codeHash: string }
  /** Undefined unless the snapshot is complete up to some event. */
  readonly cursor?: Cursor
  /** The site's keys for hashing cards and PINs, in base64 by purpose. */
  readonly macKeys?: Readonly<Record<string, string>>
  readonly clock?: ClockCheckpoint
}

export async function loadState(trx: Transaction): Promise<ReplicaState> {
  await sql`create table if not exists "replicaState" (name text primary key, value text not null)`.execute(
    trx,
  )
  const { rows } = await sql<{ name: string; value: string }>`select * from "replicaState"`.execute(trx)
  return Object.fromEntries(rows.map(({ name, value }) => [name, JSON.parse(value) ?? undefined]))
}

/** Stores the fields that `change` has, even those that are undefined. */
export async function saveState(trx: Transaction, change: ReplicaState): Promise<void> {
  for (const [name, value] of Object.entries(change))
    await sql`replace into "replicaState" values (${name}, ${JSON.stringify(value ?? null)})`.execute(trx)
}
