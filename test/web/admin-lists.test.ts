import { describe, expect, it } from 'vitest'
import { encryptTemplate } from '../../src/access-control/faces/templates.ts'
import { openAdmin, PASSWORD, seedSite } from '../support/admin-page.ts'
import { noChromium } from '../support/browser.ts'
import {
  checkAccessibility,
  clickButton,
  DESKTOP,
  PHONE,
  submitDialog,
  waitForText,
  waitUntilIdle,
} from '../support/pages.ts'

describe.skipIf(noChromium)('the administration pages', () => {
  it('keep the People filters on Back, and on the link back from a person', async () => {
    const { page, callApi, navigate } = await openAdmin()
    await seedSite(callApi)
    await callApi('POST', '/people', { name: 'Someone Else' })
    await navigate('people')
    await page.getByLabel('Search').fill('test p')
    await page.getByLabel('Group', { exact: true }).selectOption('Staff')
    await page.getByLabel('Show').selectOption('No face enrolled')
    await page.waitForURL(/search=test/)
    const url = page.url()
    for (const goBack of [
      () => page.goBack(),
      () => page.getByRole('main').getByRole('link', { name: 'People' }).click(),
    ]) {
      await page.getByRole('link', { name: 'Test Person' }).click()
      await waitForText(page, 'Details')
      await goBack()
      await waitForText(page, '1 person')
      expect([page.url(), await page.getByLabel('Search').inputValue()]).toEqual([url, 'test p'])
    }
  })

  it('show an open invitation after a reload, and that an approval replaces a face', async () => {
    const { site, page, callApi, navigate } = await openAdmin()
    await page.clock.setSystemTime(site.clock())
    const { person } = await seedSite(callApi)
    await callApi('POST', `/people/${person.id}/invitation`, {})
    await navigate('people')
    await waitForText(page.getByRole('table'), 'Invited')
    await navigate(`people/${person.id}`)
    await waitForText(page, 'They have an invitation link that works until')
    await checkAccessibility(page, 'admin-person-invited')
    await clickButton(page, 'Revoke the link')
    await page.getByText('They have an invitation link').waitFor({ state: 'detached' })
    expect((await callApi('GET', `/people/${person.id}`)).invitation).toBeNull()

    const embeddings = [{ descriptor: 'other', vector: new Uint8Array(4) }]
    const templates = ['active', 'pending'].map((status) =>
      encryptTemplate(site, person.id, status, embeddings),
    )
    await site.write((trx) => trx.insertInto('templates').values(templates).execute())
    await navigate('people')
    await page.reload()
    await clickButton(page, 'Approve Test Person')
    await waitForText(page.getByRole('dialog'), 'replaces the face that is enrolled now')
    await checkAccessibility(page, 'admin-approve-replacement')
  })

  it('list a long holiday as one row, and show an auditor holidays and people with no rule', async () => {
    const { page, callApi, navigate } = await openAdmin()
    const { door } = await seedSite(callApi)
    await callApi('POST', '/people', { name: 'Test Visitor' })
    for (const [name, date, until] of [
      ['Winter', '2026-12-21', '2027-01-03'],
      ['Repairs', '2027-01-04'],
      ['Repairs', '2027-01-06'],
    ])
      await callApi('POST', '/holidays', { name, date, until })
    await navigate('settings')
    await waitForText(page, '21 Dec 2026 to 3 Jan 2027')
    expect(await page.getByRole('button', { name: /^Remove/ }).count()).toBe(3)
    await checkAccessibility(page, 'admin-holidays')
    await submitDialog(page, 'Remove 21 Dec 2026 to 3 Jan 2027', 'Remove')
    expect((await callApi('GET', '/holidays')).items.map(({ date }) => date)).toEqual([
      '2027-01-04',
      '2027-01-06',
    ])

    const auditor = { username: 'auditor', password: PASSWORD }
    await callApi('POST', '/accounts', { ...auditor, role: 'auditor' })
    await page.goto('about:blank')
    await callApi('POST', '/session', auditor)
    await navigate('doors')
    await waitForText(page, '6 Jan 2027')
    expect(await page.getByRole('main').getByRole('button').count()).toBe(0)
    await checkAccessibility(page, 'admin-auditor-doors')
    await navigate(`doors/${door.id}`)
    await page.getByLabel('Person', { exact: true }).fill('test')
    await waitForText(page.getByRole('row', { name: /Test Visitor/ }), 'No: no rule')
    expect((await callApi('GET', `/doors/${door.id}/access?scope=everyone`)).total).toBe(1)
  })

  it('keep the buttons in view beside a long name', async () => {
    const { page, callApi, navigate } = await openAdmin()
    const name = 'W'.repeat(100)
    const group = await callApi('POST', '/groups', { name })
    const person = await callApi('POST', '/people', { name, groupIds: [group.id] })
    const door = await callApi('POST', '/doors', { name })
    const windows = [{ days: [1], from: '08:00', to: '18:00' }]
    await callApi('PUT', `/doors/${door.id}/rules`, { rules: [{ groupId: group.id, windows }] })
    for (const [device, viewport] of Object.entries({ desktop: DESKTOP, phone: PHONE })) {
      await page.setViewportSize(viewport)
      for (const path of ['groups', 'people', `people/${person.id}`, `doors/${door.id}`]) {
        await navigate(path)
        await waitForText(page.locator('td, label'), name)
        await waitUntilIdle(page)
        const overflowing = await page
          .locator('html, .table, .card, .choices')
          .evaluateAll(
            (elements) => elements.filter((element) => element.scrollWidth > element.clientWidth + 1).length,
          )
        expect(overflowing, `${path} on a ${device}`).toBe(0)
      }
    }
  })

  it('explain the lockdown after a restore, and end it only on confirmation', async () => {
    const { site, page, callApi, navigate } = await openAdmin()
    await site.write((trx) =>
      trx.updateTable('site').set({ lockdown: 1, changesLostSince: site.clock() }).execute(),
    )
    await navigate('overview')
    await waitForText(page, 'It was restored from a backup')
    await checkAccessibility(page, 'admin-restored')
    await clickButton(page, 'End the lockdown')
    const dialog = page.getByRole('dialog')
    await clickButton(dialog, 'End the lockdown')
    expect((await callApi('GET', '/settings')).lockdown).toBe(true)
    await dialog.getByLabel('I have repeated').check()
    await clickButton(dialog, 'End the lockdown')
    await dialog.waitFor({ state: 'detached' })
    expect((await callApi('GET', '/settings')).lockdown).toBe(false)
  })
})
