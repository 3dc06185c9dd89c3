/** What the server has not yet acknowledged: the replica's audit log, and changes of the columns that it reports. */
import { writeChainEnds } from '../../audit/chain.ts'
import { recoverChainEnds } from '../../audit/record.ts'
import type { Site } from '../../context.ts'
import type { Tables } from '../../storage/schema.ts'
import { MAX_EVENTS_PER_SYNC, type SyncRequest } from '../protocol.ts'
import { toUntyped } from '../scope.ts'
import { getKeyColumns, getRowKey, REPLICATED_TABLES } from '../tables.ts'

export interface Upload {
  readonly events: Tables['audit'][]
  readonly rows: SyncRequest['rows']
  /** The JSON of every reported row, changed or not, by its key. */
  readonly rowTexts: ReadonlyMap<string, string>
}

export class Outbox {
  readonly #replica: Site
  #acknowledgedRows: Upload['rowTexts'] = new Map()

  constructor(replica: Site) {
    this.#replica = replica
  }

  /** Reads in a transaction, so that it sees nothing that may yet be rolled back. */
  read(): Promise<Upload> {
    return this.#replica.write(async (trx) => {
      const events = await trx
        .selectFrom('audit')
        .selectAll()
        .orderBy('seq')
        .limit(MAX_EVENTS_PER_SYNC)
        .execute()
      const [rows, rowTexts] = [{} as Upload['rows'], new Map<string, string>()]
      for (const table of REPLICATED_TABLES) {
        const { name, reported } = table
        if (!reported) continue
        for (const row of await toUntyped(trx)
          .selectFrom(name)
          .select([...getKeyColumns(table), ...reported])
          .execute()) {
          const [key, text] = [getRowKey(table, row), JSON.stringify(row)]
          rowTexts.set(key, text)
          if (this.#acknowledgedRows.get(key) !== text)
            (rows[name] ??= []).push(row as Upload['rows'][string][number])
        }
      }
      return { events, rows, rowTexts }
    })
  }

  /** Call it once the server has committed `upload`. If this fails, the server's receipts absorb the repeat. */
  async acknowledge({ events, rowTexts }: Upload): Promise<void> {
    this.#acknowledgedRows = rowTexts
    const last = events.at(-1)
    if (!last) return
    await this.#replica.write(async (trx) => {
      const ends = await recoverChainEnds(this.#replica, trx)
      await trx.deleteFrom('audit').where('seq', '<=', last.seq).execute()
      // Staff acknowledge alarms on the server, so here none outlives its condition.
      await trx.deleteFrom('alarms').where('clearedAt', 'is not', null).execute()
      await writeChainEnds(this.#replica.keys, trx, {
        ...ends,
        firstSeq: last.seq + 1,
        firstPrevious: last.mac,
      })
    })
  }

  /** Makes the next upload include every reported row, for a server that may have lost them. */
  resendRows(): void {
    this.#acknowledgedRows = new Map()
  }
}
