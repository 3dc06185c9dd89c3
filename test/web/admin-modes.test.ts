import { describe, expect, it } from 'vitest'
import { openAdmin, PASSWORD, seedSite } from '../support/admin-page.ts'
import { noChromium } from '../support/browser.ts'
import { checkAccessibility, clickButton, fillFields, submitDialog, waitForText } from '../support/pages.ts'

describe.skipIf(noChromium)('the administration pages', () => {
  it("schedule a door's mode, and give it rules from a door group", async () => {
    const { page, navigate, callApi } = await openAdmin()
    const { door } = await seedSite(callApi)
    const dialog = page.getByRole('dialog')
    await navigate('doors')
    await submitDialog(page, 'Add a door group', 'Add', { Name: 'East wing' })
    await page.getByLabel('Main entrance').check()
    await clickButton(page, 'Save the doors')
    await waitForText(page, 'Saved.')
    await clickButton(page, 'Add a rule')
    await dialog.getByLabel('Group').selectOption('Staff')
    await clickButton(dialog, 'Any time')
    await clickButton(dialog, 'Save the rule')
    await waitForText(page.getByRole('table'), 'Every day, all day')
    await checkAccessibility(page, 'admin-door-group')

    await navigate(`doors/${door.id}`)
    await waitForText(page, 'From East wing')
    await clickButton(page, 'Add a period')
    await waitForText(dialog, 'whoever finds, borrows or copies a card')
    await checkAccessibility(page, 'admin-mode-period')
    await clickButton(dialog, 'Save the period')
    await page.getByRole('cell', { name: 'Card alone' }).waitFor()
    await page.getByLabel('while the camera is broken').check()
    await clickButton(page, 'Save the mode')
    await waitForText(page, 'Saved.')
    await checkAccessibility(page, 'admin-door-modes')
    expect(await callApi('GET', `/doors/${door.id}`)).toMatchObject({
      mode: 'confirmed',
      modeSchedule: [{ mode: 'card-only', windows: [{ from: '08:00', to: '18:00' }], onHolidays: false }],
      cameraFallback: true,
      rules: 2,
    })
    await navigate('doors')
    await waitForText(page, 'By schedule: Card alone')
    await checkAccessibility(page, 'admin-door-list')
  })

  it('issue a visitor pass, a second card, an exemption and a longer unlock', async () => {
    const { site, page, navigate, callApi } = await openAdmin()
    await seedSite(callApi)
    site.setTime(Date.now())
    await callApi('POST', '/session', { username: 'admin', password: PASSWORD })
    const dialog = page.getByRole('dialog')
    await navigate('groups')
    await submitDialog(page, 'Visitors of Staff', 'Save the limit', { 'Longest pass, in hours': '8' })
    await waitForText(page, 'Up to 8 hours')
    await checkAccessibility(page, 'admin-visitor-groups')
    await navigate('people')
    await clickButton(page, 'Add a visitor')
    const pin = '830571'
    await fillFields(dialog, {
      Name: 'Guest',
      Hours: '2',
      Staff: true,
      PIN: pin,
      'Type it again': pin,
      'Card number': '550001',
    })
    await checkAccessibility(page, 'admin-add-visitor')
    await clickButton(dialog, 'Issue the pass')
    await waitForText(page, 'Visitor until')
    await submitDialog(page, 'Add a card', 'Save the card', { 'Card number': '550002' })
    await submitDialog(page, 'Change the unlock time', 'Save the time', { Seconds: '15' })
    await clickButton(page, 'Exempt from head turns')
    await fillFields(dialog, { Until: '2099-01-01', Note: 'Neck brace' })
    await dialog.getByLabel('Reason').selectOption('Accessibility')
    await clickButton(dialog, 'Save the exemption')
    await waitForText(page, 'Accessibility: Neck brace')
    await checkAccessibility(page, 'admin-visitor')
    const path = `/people/${page.url().split('/').at(-1)}`
    const person = await callApi('GET', path)
    expect(person).toMatchObject({ hasPin: true, unlockSeconds: 15, exemptions: [{ kind: 'head-turns' }] })
    expect(person.pass.endsAt - person.pass.startsAt).toBe(2 * 3_600_000)
    await submitDialog(page, 'Remove the card ending in 0001', 'Remove')
    await submitDialog(page, 'End it now', 'End the pass')
    await waitForText(page, 'Pass ended')
    expect((await callApi('GET', path)).cards).toMatchObject([{ ending: '0002' }])
  })
})
