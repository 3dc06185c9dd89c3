import { describe, expect, it, onTestFinished } from 'vitest'
import { openAdmin, PASSWORD, seedSite } from '../support/admin-page.ts'
import { noChromium } from '../support/browser.ts'
import { noMosquitto, startMosquitto } from '../support/mosquitto.ts'
import {
  checkAccessibility,
  clickButton,
  fillFields,
  openTestPage,
  submitDialog,
  waitForText,
} from '../support/pages.ts'

/** Signs in two administrators, each in their own browser context. */
async function openTwoAdministrators() {
  const { server, page: first, callApi, expectedErrors } = await openAdmin()
  const seed = await seedSite(callApi)
  const credentials = { username: 'second', password: PASSWORD }
  await callApi('POST', '/accounts', { ...credentials, role: 'administrator' })
  const { page: second } = await openTestPage(server.url, { locale: 'en-GB' })
  await second.request.post('/api/session', { data: credentials })
  const navigateBoth = (path) => Promise.all([first, second].map((page) => page.goto(`/admin/#/${path}`)))
  return { ...seed, first, second, callApi, expectedErrors, navigateBoth }
}

async function save(page, button = 'Save') {
  await clickButton(page, button)
  await waitForText(page, 'Saved.')
}

const getValue = (page, label) => page.getByLabel(label, { exact: true }).inputValue()

describe.skipIf(noChromium)('two administrators', () => {
  it.skipIf(noMosquitto)("keep each other's changes to the settings, a person and a lock", async () => {
    const { first, second, callApi, navigateBoth, person, door } = await openTwoAdministrators()
    await navigateBoth('settings')
    await fillFields(first, { 'Name of the site': 'Renamed' })
    await fillFields(second, { 'Days to keep the log': '2000' })
    await second.getByLabel('Time zone').selectOption('Australia/Sydney')
    await save(second)
    await save(first)
    expect(await callApi('GET', '/settings')).toMatchObject({
      name: 'Renamed',
      retentionDays: 2000,
      timeZone: 'Australia/Sydney',
    })
    await expect.poll(() => getValue(first, 'Days to keep the log')).toBe('2000')

    await navigateBoth(`people/${person.id}`)
    await fillFields(first, { Name: 'Corrected' })
    await second.getByLabel('Staff', { exact: true }).uncheck()
    await fillFields(second, { 'Last day': '2026-01-31' })
    await save(second)
    // Any other action on the page refetches the person, but must not make the form's old values look edited.
    await submitDialog(first, 'Remove the PIN', 'Remove')
    await save(first)
    expect(await callApi('GET', `/people/${person.id}`)).toMatchObject({
      name: 'Corrected',
      groups: [],
      validUntil: '2026-01-31',
    })

    const broker = await startMosquitto()
    onTestFinished(broker.close)
    const path = `/doors/${door.id}`
    await callApi('PATCH', path, { lock: { kind: 'mqtt', url: broker.url, prefix: 'old' } })
    await navigateBoth(path.slice(1))
    await fillFields(first, { 'Seconds unlocked': '9' })
    await fillFields(second, { 'Topic prefix': 'new' })
    await save(second, 'Save the lock')
    await save(first, 'Save the lock')
    expect(await callApi('GET', path)).toMatchObject({ unlockSeconds: 9, lock: { prefix: 'new' } })
  })

  it('are refused an edit of a field or a rule that the other has changed', async () => {
    const { first, second, callApi, navigateBoth, person, door } = await openTwoAdministrators()
    await navigateBoth(`people/${person.id}`)
    await fillFields(first, { 'Last day': '2099-01-01' })
    await fillFields(second, { 'Last day': '2026-01-31' })
    await save(second)
    await clickButton(first, 'Save')
    await waitForText(first, 'Someone else has changed the last day too')
    expect(await getValue(first, 'Last day')).toBe('2099-01-01')
    await checkAccessibility(first, 'admin-conflict')
    await clickButton(first, 'Discard my edits')
    await expect.poll(() => getValue(first, 'Last day')).toBe('2026-01-31')

    await navigateBoth(`doors/${door.id}`)
    await clickButton(first, 'Edit the rule for Staff')
    await submitDialog(second, 'Edit the rule for Staff', 'Save the rule', { Until: '12:00' })
    await first.locator('td', { hasText: '12:00' }).waitFor()
    await clickButton(first, 'Save the rule')
    await waitForText(first, 'Someone else has changed this rule')
    expect((await callApi('GET', `/doors/${door.id}/rules`)).items[0].windows[0].to).toBe('12:00')
  })

  it('see a lockdown, its end and a demotion without reloading', async () => {
    const { first, second, callApi, navigateBoth, door, expectedErrors } = await openTwoAdministrators()
    await callApi('POST', '/kiosk/pair', await callApi('POST', `/doors/${door.id}/pairing`))
    await navigateBoth('')
    // A dialog that is open keeps its meaning when the other administrator acts first.
    await clickButton(first, 'Lock down every door')
    await submitDialog(second, 'Lock down every door', 'Lock down')
    await waitForText(first, 'The site is in lockdown')
    await clickButton(first, 'Lock down')
    await first.getByRole('dialog').waitFor({ state: 'detached' })
    await first.goto('/admin/#/doors')
    await first.getByRole('cell', { name: 'In lockdown' }).waitFor()
    await submitDialog(second, 'End the lockdown', 'End the lockdown')
    await waitForText(first, 'In service')

    expectedErrors.push('status of 403')
    await second.goto('/admin/#/accounts')
    await clickButton(second, 'Edit admin')
    await second.getByRole('radio', { name: 'Enrolment operator' }).check()
    await clickButton(second, 'Save')
    await waitForText(first, 'No such page')
    expect(await first.locator('header nav a').allTextContents()).toEqual(['People', 'Board', 'Controllers'])
  })
})
