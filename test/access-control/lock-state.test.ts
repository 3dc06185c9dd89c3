import { expect, test } from 'vitest'
import { recordLockResult, recordRelockFailure } from '../../src/access-control/devices/lock-state.ts'
import { createDoor, listDoors, testLock } from '../../src/access-control/policy/index.ts'
import { administrator, createTestSite, system } from '../support/site.ts'

test('a failed unlock is reported until an unlock succeeds, and a failed test until a test or an unlock succeeds', async () => {
  const site = await createTestSite()
  const { id: doorId } = await createDoor(site, administrator, { name: 'A' })
  await createDoor(site, administrator, { name: 'B' })
  const steps = {
    test: (outcome) =>
      testLock(site, { test: async () => ({ outcome, detail: 'Why.' }) }, administrator, doorId),
    relock: () => recordRelockFailure(site, doorId, 'Why.'),
    unlock: (outcome) =>
      site.write((trx) =>
        recordLockResult(site, trx, 'unlock', { outcome, detail: 'Why.' }, { actor: system, doorId }),
      ),
  }
  for (const [step, outcome, failure] of [
    ['test', 'failed', 'test'],
    ['test', 'reached', null],
    ['test', 'failed', 'test'],
    ['unlock', 'sent', null],
    ['unlock', 'failed', 'unlock'],
    ['test', 'reached', 'unlock'],
    ['unlock', 'confirmed', null],
    ['relock', 'failed', 'relock'],
    ['test', 'reached', 'relock'],
    ['unlock', 'confirmed', null],
  ]) {
    await steps[step](outcome)
    // The state must not depend on the log, which is pruned.
    await site.write((trx) => trx.deleteFrom('audit').execute())
    expect((await listDoors(site)).items.map(({ lockFailure }) => lockFailure)).toEqual([
      failure && { of: failure, at: site.clock(), detail: 'Why.' },
      null,
    ])
  }
})
