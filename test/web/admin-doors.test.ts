import { once } from 'node:events'
import { createServer } from 'node:http'
import { describe, expect, it, onTestFinished } from 'vitest'
import { openAdmin, seedSite } from '../support/admin-page.ts'
import { noChromium } from '../support/browser.ts'
import {
  checkAccessibility,
  clickButton,
  fillFields,
  readDownload,
  submitDialog,
  waitForText,
} from '../support/pages.ts'

/** Starts a mock Shelly relay, which responds with HTTP 500 while `broken` is true. */
async function startMockShelly() {
  const relay = { url: '', broken: false, switched: 0 }
  const server = createServer(({ url }, response) => {
    if (relay.broken) return void response.writeHead(500).end()
    if (url.includes('Switch.Set')) relay.switched++
    response.end(JSON.stringify({ initial_state: 'off', was_on: false }))
  }).listen(0, '127.0.0.1')
  await once(server, 'listening')
  onTestFinished(() => void server.close())
  relay.url = `http://127.0.0.1:${server.address().port}`
  return relay
}

describe.skipIf(noChromium)('the administration pages for doors and the log', () => {
  it("configure a door's rules, mode, lock and kiosk, and explain a refusal", async () => {
    const { page, callApi, navigate } = await openAdmin()
    await seedSite(callApi)
    await callApi('POST', '/people', { name: 'Test Visitor' })
    await navigate('doors')
    await submitDialog(page, 'Add a door', 'Add', { Name: 'Laboratory' })
    await clickButton(page, 'Add a rule')
    const dialog = page.getByRole('dialog')
    await dialog.getByLabel('Group').selectOption('Staff')
    await clickButton(dialog, 'Add more hours')
    const weekend = dialog.getByRole('group', { name: 'Hours 2' })
    await fillFields(weekend, { From: '22:00', Until: '06:00' })
    await clickButton(weekend, 'Sat')
    await checkAccessibility(page, 'admin-rule')
    await clickButton(dialog, 'Save the rule')
    await page.getByRole('cell', { name: 'Sun, 22:00–06:00 the next day' }).waitFor()
    const path = `/doors/${page.url().split('/').at(-1)}`

    await page.getByRole('radio', { name: 'Face alone' }).check()
    await waitForText(page, 'Up to 1 in')
    await clickButton(page, 'Save the mode')
    expect((await callApi('GET', path)).mode).toBe('confirmed')
    await page.getByLabel('accept the risk').check()
    await clickButton(page, 'Save the mode')
    await waitForText(page, 'Saved.')

    await page.getByLabel('Kind of lock').selectOption('Shelly')
    await fillFields(page, { Address: (await startMockShelly()).url, Password: 'relay secret' })
    await clickButton(page, 'Save the lock')
    await waitForText(page, 'Leave empty to keep the stored one')
    await expect.poll(() => page.getByLabel('Password', { exact: true }).inputValue()).toBe('')
    expect(await callApi('GET', path)).toMatchObject({
      mode: 'face-only',
      lock: { kind: 'shelly', hasPassword: true },
    })

    await clickButton(page, 'Pair a kiosk')
    const code = await page.locator('.code').textContent()
    await checkAccessibility(page, 'admin-door')
    await callApi('POST', '/kiosk/pair', { code })
    await waitForText(page, 'In service')
    await submitDialog(page, /^Revoke the kiosk/, 'Revoke')
    expect((await callApi('GET', path)).kiosks).toBe(0)

    await fillFields(page, { 'When, if not now': '2026-01-05T07:00' })
    await clickButton(page, 'Why? Test Person')
    await waitForText(dialog, 'It is outside the hours')
    await checkAccessibility(page, 'admin-why')
    await clickButton(dialog, 'Close')
    await fillFields(page, { Person: 'visitor' })
    await waitForText(page, 'No: no rule')
    await submitDialog(page, 'Lock down', 'Lock down')
    await navigate('doors')
    await waitForText(page, 'In lockdown')
    await checkAccessibility(page, 'admin-doors')
  })

  it('allow basic authentication for an ESPHome lock only when the checkbox is checked', async () => {
    const { page, callApi, navigate } = await openAdmin()
    const path = `/doors/${(await seedSite(callApi)).door.id}`
    await navigate(path.slice(1))
    await page.getByLabel('Kind of lock').selectOption('ESPHome')
    await fillFields(page, { Address: (await startMockShelly()).url, 'Name of the lock entity': 'lab' })
    await clickButton(page, 'Save the lock')
    await waitForText(page, 'Lock test failed')
    expect((await callApi('GET', path)).lock).toMatchObject({ kind: 'esphome', allowBasic: false })
    await page.getByLabel('Allow basic sign-in').check()
    await clickButton(page, 'Save the lock')
    await expect.poll(async () => (await callApi('GET', path)).lock.allowBasic).toBe(true)
  })

  it('test a lock without opening it, and show a failed unlock until one succeeds', async () => {
    const { page, callApi, navigate, expectedErrors } = await openAdmin()
    const [{ door }, relay] = [await seedSite(callApi), await startMockShelly()]
    const { credential } = await callApi(
      'POST',
      '/kiosk/pair',
      await callApi('POST', `/doors/${door.id}/pairing`),
    )
    async function attemptEntry() {
      const { token } = await callApi('POST', '/kiosk/attempts', { card: '0012345678' }, credential)
      return (await callApi('POST', '/kiosk/attempts/confirm', { token, pin: '830571' }, credential)).lock
    }
    await navigate(`doors/${door.id}`)
    await page.getByLabel('Kind of lock').selectOption('Shelly')
    expectedErrors.push('status of 400')
    await fillFields(page, { Address: `${relay.url}/rpc` })
    await clickButton(page, 'Save the lock')
    await waitForText(page.locator('.field', { has: page.getByLabel('Address') }), /^Give an address such as/)
    expect(await page.getByLabel('Address').getAttribute('aria-invalid')).toBe('true')
    expect(await page.getByText('lock.url').count()).toBe(0)
    await checkAccessibility(page, 'admin-lock-address')

    relay.broken = true
    await fillFields(page, { Address: relay.url })
    await clickButton(page, 'Save the lock')
    await waitForText(page, 'Lock test failed')
    relay.broken = false
    await clickButton(page, 'Test the connection')
    await waitForText(page, 'The relay answered. Nothing was unlocked.')
    await waitForText(page, 'In service')
    expect(relay.switched).toBe(0)

    await navigate('')
    relay.broken = true
    expect(await attemptEntry()).toBe('failed')
    await waitForText(page, 'Main entrance: Last unlock failed')
    await checkAccessibility(page, 'admin-overview-failed')
    await navigate('doors')
    await page.getByRole('cell', { name: 'Last unlock failed' }).waitFor()
    await navigate(`doors/${door.id}`)
    relay.broken = false
    await clickButton(page, 'Test the connection')
    await waitForText(page, 'The warning stays')
    await waitForText(page, /Last unlock failed on .*HTTP 500/)
    await checkAccessibility(page, 'admin-door-failed')
    expect(await attemptEntry()).toBe('confirmed')
    await navigate('doors')
    await waitForText(page, 'In service')
  })

  it('make "Any time" include holidays', async () => {
    const { page, callApi, navigate } = await openAdmin()
    const { door, person } = await seedSite(callApi)
    await callApi('POST', '/holidays', { date: '2026-12-26', name: 'Winter' })
    await navigate(`doors/${door.id}`)
    await clickButton(page, 'Edit the rule for Staff')
    await submitDialog(page, 'Any time', 'Save the rule')
    const path = `/doors/${door.id}/explain?personId=${person.id}&at=2026-12-26T03:00`
    expect((await callApi('GET', path)).allowed).toBe(true)
  })

  it('show decisions live, and search, verify and export the log', async () => {
    const { page, callApi, navigate } = await openAdmin()
    const { door } = await seedSite(callApi)
    const { credential } = await callApi(
      'POST',
      '/kiosk/pair',
      await callApi('POST', `/doors/${door.id}/pairing`),
    )
    async function attemptEntry() {
      const { token } = await callApi('POST', '/kiosk/attempts', { card: '0012345678' }, credential)
      if (token) await callApi('POST', '/kiosk/attempts/confirm', { token, pin: '830571' }, credential)
    }
    await navigate('')
    await waitForText(page, 'Nobody has tried a door yet')
    await attemptEntry()
    await waitForText(page, 'Granted')
    await submitDialog(page, 'Lock down every door', 'Lock down')
    await attemptEntry()
    await waitForText(page, 'Refused')
    await checkAccessibility(page, 'admin-overview')

    await navigate('log')
    await clickButton(page, 'Verify the log')
    await waitForText(page, 'Newest event')
    await checkAccessibility(page, 'admin-log')
    await page.getByLabel('Result').selectOption('Granted')
    await fillFields(page, { From: '2026-01-05', To: '2026-01-05' })
    await expect.poll(() => page.locator('tbody tr').count(), { timeout: 20_000 }).toBe(1)
    const [download] = await Promise.all([
      page.waitForEvent('download'),
      page.getByText('Export as CSV').click(),
    ])
    const lines = (await readDownload(download)).trim().split('\n')
    expect(lines).toEqual([expect.any(String), expect.stringContaining('Test Person')])
  })
})
