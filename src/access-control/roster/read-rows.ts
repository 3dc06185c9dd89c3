/** Reads a roster on a worker thread, because a large file would block door decisions for seconds. */
import { Tinypool } from 'tinypool'
import { ServiceError } from '../../core/index.ts'
import { iterateBatches } from '../../database/index.ts'
import type { Row } from '../../datasets/index.ts'
import type { ReadReply, ReadRequest } from './read-rows-thread.ts'

const IDLE_TIMEOUT_MS = 5000

let pool: Tinypool | undefined

export async function readRosterRows(request: ReadRequest): Promise<Row[]> {
  const { THREAD_FILE } = await import('./read-rows-thread.ts')
  // The thread must not inherit the caller's flags, such as --inspect.
  pool ??= new Tinypool({ minThreads: 0, maxThreads: 1, idleTimeout: IDLE_TIMEOUT_MS, execArgv: [] })
  const reply: ReadReply = await pool.run(request, { filename: THREAD_FILE })
  if ('inputError' in reply) throw new ServiceError('invalid', reply.inputError)
  const rows: Row[] = []
  for await (const [json] of iterateBatches(reply.batches, 1)) rows.push(...JSON.parse(json))
  return rows
}
