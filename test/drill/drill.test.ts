import { sql } from 'kysely'
import { connectAsync } from 'mqtt'
import { describe, it } from 'vitest'
import { computeTotals, listFailures } from '../../scripts/drill/report.ts'
import { runDrill } from '../../scripts/drill/run.ts'
import { openSite, type SiteOptions } from '../../src/access-control/lifecycle/open.ts'
import { noClips } from '../support/clips.ts'
import { noMosquitto } from '../support/mosquitto.ts'
import { postgresBinDirectory } from '../support/postgres.ts'
import { shouldSkipWithout } from '../support/shared.ts'

/** Makes the site's database forget who is suspended, and silently discard the audit events of refusals. */
async function corruptDatabase(location: SiteOptions) {
  const site = await openSite(location)
  await site
    .write(async (transaction) => {
      await transaction.updateTable('people').set({ suspended: 0 }).execute()
      await sql`create trigger discard_refusals before insert on audit when new.outcome = 'refused'
        begin select raise(ignore); end`.execute(transaction)
    })
    .finally(() => site.close())
}

/** Connects a client that publishes every unlock command a second time. */
async function duplicateUnlocks(brokerUrl: string) {
  const client = await connectAsync(brokerUrl, { protocolVersion: 5, reconnectPeriod: 20 })
  client.on('error', () => {}).on('message', (topic, payload) => client.publish(topic, payload))
  // With `nl` (no local), the client does not receive its own duplicates.
  await client.subscribeAsync('facespace/+/unlock', { qos: 0, nl: true })
  return client
}

// A drill spends much of its time waiting for restarts and expiries, so the three run concurrently.
describe.concurrent.skipIf(noMosquitto)('the drill', { timeout: 300_000 }, () => {
  for (const [database, killed] of [
    ['sqlite', ['broker', 'server', 'controller', 'network']],
    ['postgres', ['broker', 'database', 'server']],
  ] as const) {
    const skip = database === 'postgres' && shouldSkipWithout(postgresBinDirectory)
    it(`finds no violation on ${database}`, { skip }, async ({ expect }) => {
      const faces = database === 'sqlite' && !noClips
      const result = await runDrill({
        database,
        seconds: 4,
        seed: 1,
        faces,
        controllerCount: database === 'sqlite' ? 1 : 0,
      })
      expect(listFailures(result)).toEqual([])
      expect(new Set(result.faults.map(({ name }) => name))).toEqual(new Set(killed))
      expect(result.attempts.map(({ userKind }) => userKind)).toEqual(
        expect.arrayContaining(['allowed', 'suspended', 'expired', 'impostor']),
      )
      expect(result.log.flatMap(({ outcome, reason }) => (outcome === 'granted' ? reason : []))).toEqual(
        expect.arrayContaining(['card', 'card-and-pin', ...(faces ? ['face'] : [])]),
      )
      expect(result.unlocks.length).toBeGreaterThan(0)
    })
  }

  it('fails on an ignored suspension, an unlogged decision and a repeated unlock', async ({ expect }) => {
    await using cleanup = new AsyncDisposableStack()
    const result = await runDrill({
      database: 'sqlite',
      seconds: 1,
      seed: 1,
      controllerCount: 0,
      async onSetup(location, brokerUrl) {
        await corruptDatabase(location)
        cleanup.adopt(await duplicateUnlocks(brokerUrl), (client) => client.endAsync(true))
      },
    })
    const { wrongUnlocks, lostEvents, repeatedUnlocks } = result.violations
    expect(wrongUnlocks).toContainEqual(expect.stringContaining('"suspended"'))
    expect(lostEvents).toContainEqual(expect.stringContaining('was refused, but'))
    expect(repeatedUnlocks).toContainEqual(expect.stringContaining('2 times'))
    expect(computeTotals([result])).toMatchObject({ lostEvents: lostEvents.length, lateUnlocks: 0 })
    expect(listFailures(result)).toEqual(
      expect.arrayContaining([wrongUnlocks[0], lostEvents[0], repeatedUnlocks[0]]),
    )
  })
})
