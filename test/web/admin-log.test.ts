import { describe, expect, it } from 'vitest'
import { openAdmin, seedSite } from '../support/admin-page.ts'
import { noChromium } from '../support/browser.ts'
import { checkAccessibility, clickButton, fillFields, PHONE, waitForText } from '../support/pages.ts'

describe.skipIf(noChromium)('the pages of the log', () => {
  it('show one row per attempt, keep filters and deleted doors, and export nothing after the session ends', async () => {
    const { site, server, page, callApi, navigate, expectedErrors } = await openAdmin()
    const { door } = await seedSite(callApi)
    const { credential } = await callApi(
      'POST',
      '/kiosk/pair',
      await callApi('POST', `/doors/${door.id}/pairing`),
    )
    const showCard = () => callApi('POST', '/kiosk/attempts', { card: '0012345678' }, credential)
    const enter = async () =>
      callApi(
        'POST',
        '/kiosk/attempts/confirm',
        { token: (await showCard()).token, pin: '830571' },
        credential,
      )
    await enter()
    // The server under test is no relay, so it answers the unlock with an error.
    await callApi('PATCH', `/doors/${door.id}`, { lock: { kind: 'shelly', url: server.url } })
    await enter()
    await showCard()
    site.advance(600_000)
    await navigate('overview')
    await page.getByRole('row', { name: /10:00:00.*The attempt was not finished/ }).waitFor()

    await navigate('log')
    await callApi('DELETE', `/doors/${door.id}`)
    await page.getByLabel('Door', { exact: true }).selectOption('Main entrance (deleted)')
    await page.getByLabel('Result').selectOption('Granted')
    await fillFields(page, { From: '2026-01-05', To: '2026-01-05' })
    const rows = page.locator('tbody tr')
    const expectRows = (...patterns) =>
      expect
        .poll(() => rows.allTextContents(), { timeout: 20_000 })
        .toEqual(patterns.map((pattern) => expect.stringMatching(pattern)))
    await expectRows(/Granted.*Unlock failed.*Test Person t1.*Main entrance/, /Granted.*Simulated lock/)
    expect(await rows.first().locator('.good').count()).toBe(0)
    await checkAccessibility(page, 'admin-log-attempts')
    await page.getByLabel('Lock', { exact: true }).selectOption('Unlocked')
    await expectRows(/Simulated lock/)

    await fillFields(page, { Person: 'test' })
    await page.locator('a.found').click()
    await waitForText(page, 'Only events about Test Person')
    await expectRows(/Simulated lock/)
    await rows.getByRole('link', { name: 'Test Person' }).click()
    await waitForText(page, 'Card and PIN')
    await page.goBack()
    await expectRows(/Simulated lock/)
    expect(await page.getByLabel('From').inputValue()).toBe('2026-01-05')
    await page.setViewportSize(PHONE)
    await checkAccessibility(page, 'admin-log-phone')

    // Polling would detect the end of the session first, so only the export's requests are let through.
    await page.route('**/api/**', (route) =>
      route.request().headers()['x-background-request'] ? undefined : route.continue(),
    )
    const downloads = []
    page.on('download', (download) => downloads.push(download))
    expectedErrors.push('status of 401')
    await callApi('DELETE', '/session')
    await clickButton(page, 'Export as CSV')
    await waitForText(page, 'Your session has ended')
    expect(downloads).toEqual([])
  })
})
