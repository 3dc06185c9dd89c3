import { expect, test } from 'vitest'
import { findLink, issueLink, redeemLink } from '../../src/access-control/links.ts'
import { clearFailures, countAttempt, refundAttempt } from '../../src/access-control/throttle.ts'
import { createTestSite } from '../support/site.ts'

const doorThrottles = [{ key: 'door:1' }]
const makeAttempt = (site, throttles = doorThrottles) =>
  site.write((trx) => countAttempt(site, trx, throttles))

test('allows only five of many concurrent attempts', async () => {
  const site = await createTestSite()
  const waits = await Promise.all(Array.from({ length: 20 }, () => makeAttempt(site)))
  expect(waits).toEqual([...Array(5).fill(0), ...Array(15).fill(30)])
})

test('doubles the backoff up to its maximum, and does not count a blocked attempt', async () => {
  const site = await createTestSite()
  for (let i = 0; i < 4; i++) await makeAttempt(site)
  for (const seconds of [30, 60, 120, 240, 300, 300]) {
    expect(await makeAttempt(site)).toBe(0)
    expect(await makeAttempt(site, [{ key: 'card:1' }, ...doorThrottles])).toBe(seconds)
    site.advance(seconds * 1000)
  }
  expect(await site.db.selectFrom('throttles').select('key').execute()).toEqual(doorThrottles)
})

test('a refund keeps earlier failures, and clearing resets them', async () => {
  const site = await createTestSite()
  for (let i = 0; i < 5; i++) await makeAttempt(site)
  await site.write((trx) => refundAttempt(trx, doorThrottles))
  expect([await makeAttempt(site), await makeAttempt(site)]).toEqual([0, 30])
  await site.write((trx) => clearFailures(trx, doorThrottles))
  expect([await makeAttempt(site), await makeAttempt(site)]).toEqual([0, 0])
})

test('occasional failures at a busy door decay before they reach the limit', async () => {
  const site = await createTestSite()
  for (let i = 0; i < 48; i++) {
    expect([await makeAttempt(site), await makeAttempt(site)]).toEqual([0, 0])
    await site.write((trx) => refundAttempt(trx, doorThrottles))
    if (i % 4) await site.write((trx) => refundAttempt(trx, doorThrottles))
    site.advance(5 * 60_000)
  }
})

test('a link works once, for its purpose, until it expires or is replaced', async () => {
  const site = await createTestSite()
  const issuePairingLink = () =>
    site.write((trx) => issueLink(site, trx, { purpose: 'pairing', subject: 'd', lifetimeMs: 10 }))
  const redeemPairingLink = ({ secret }) => site.write((trx) => redeemLink(site, trx, 'pairing', secret))
  const [replaced, link] = [await issuePairingLink(), await issuePairingLink()]
  expect(await redeemPairingLink(replaced)).toBeUndefined()
  expect(await findLink(site, site.db, 'setup', link.secret)).toBeUndefined()
  expect(await Promise.all([redeemPairingLink(link), redeemPairingLink(link)])).toEqual([
    { subject: 'd', expiresAt: link.expiresAt },
    undefined,
  ])
  const expired = await issuePairingLink()
  site.advance(10)
  expect(await redeemPairingLink(expired)).toBeUndefined()
})
