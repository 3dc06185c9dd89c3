import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { inject, onTestFinished } from 'vitest'
import type { Actor, Site } from '../../src/access-control/context.ts'
import { openSite } from '../../src/access-control/lifecycle/open.ts'
import { createSeededRandom, type Random } from '../../src/core/random.ts'
import { createDatabase, getDatabaseName, runSql } from './postgres.ts'

export const administrator: Actor = { kind: 'account', id: 'test-administrator', role: 'administrator' }
export const operator: Actor = { kind: 'account', id: 'test-operator', role: 'operator' }
export const auditor: Actor = { kind: 'account', id: 'test-auditor', role: 'auditor' }
export const system: Actor = { kind: 'system' }

/** A Monday, 10:00 UTC. */
export const START_TIME = Date.parse('2026-01-05T10:00:00Z')

export interface TestSite extends Site {
  readonly data: string
  /** The database URL, in the `postgres` project. */
  readonly database?: string
  /** Closes the site, but keeps its data until the test ends. */
  stop(): Promise<void>
  setTime(time: number | string): void
  advance(milliseconds: number): void
  setRandom(random: Random): void
}

/**
 * Creates a site in a temporary directory, with the UTC time zone and a manual clock. It is deleted when the
 * test ends. In `beforeAll`, pass `keep: true` and call `close()`. In the `postgres` project, all such sites share one key.
 */
export async function createTestSite(
  options: { now?: number | string; random?: Random; keep?: boolean } = {},
): Promise<TestSite> {
  const data = mkdtempSync(join(tmpdir(), 'facespace-site-'))
  let now = new Date(options.now ?? START_TIME).getTime()
  let random = options.random ?? createSeededRandom(1)
  const [postgres, template] = [inject('postgres'), inject('postgresTemplate')]
  const database = template && (await createDatabase(postgres, template.url))
  if (template) writeFileSync(join(data, 'site.key'), template.key, { mode: 0o600 })
  const site = await openSite({ data, database, clock: () => now, random: () => random() })
  await site.write((trx) => trx.updateTable('site').set({ timeZone: 'UTC' }).execute())
  let stopping: Promise<void> | undefined
  const stop = () => (stopping ??= site.close())
  const close = async () => {
    await stop()
    if (database) await runSql(postgres, `drop database if exists ${getDatabaseName(database)} (force)`)
    rmSync(data, { recursive: true, force: true })
  }
  if (!options.keep) onTestFinished(close)
  return {
    ...site,
    data,
    database,
    close,
    [Symbol.asyncDispose]: close,
    stop,
    setTime: (time) => void (now = new Date(time).getTime()),
    advance: (milliseconds) => void (now += milliseconds),
    setRandom: (next) => void (random = next),
  }
}
