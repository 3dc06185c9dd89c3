import { describe, expect, it, onTestFinished } from 'vitest'
import { openAdmin, PASSWORD, seedSite } from '../support/admin-page.ts'
import { noChromium } from '../support/browser.ts'
import { connectDevices, expectSoon, startHttpMock } from '../support/devices.ts'
import { noMosquitto, startMosquitto } from '../support/mosquitto.ts'
import {
  checkAccessibility,
  clickButton,
  fillFields,
  PHONE,
  submitDialog,
  waitForText,
} from '../support/pages.ts'

describe.skipIf(noChromium || noMosquitto)('the board', () => {
  it('shows a forced door to an operator, after an administrator sets up its contact, schedule and alerts', async () => {
    const [broker, receiver] = [await startMosquitto(), await startHttpMock()]
    onTestFinished(broker.close)
    const { site, page, callApi, navigate } = await openAdmin()
    const { door } = await seedSite(callApi)
    for (const name of ['Laboratory', 'Server room']) await callApi('POST', '/doors', { name })
    const devices = await connectDevices(site, broker, door.id)

    await navigate('settings')
    await clickButton(page, 'Add a destination')
    const dialog = page.getByRole('dialog')
    await dialog.getByLabel('Send by').selectOption('webhook')
    await fillFields(dialog, { 'Webhook address': receiver.url })
    await checkAccessibility(page, 'admin-alert-form')
    await clickButton(dialog, 'Add')
    await waitForText(page, /whsec_/)
    await checkAccessibility(page, 'admin-alerts')

    await navigate(`doors/${door.id}`)
    await clickButton(page, 'Add a device')
    await fillFields(dialog, { Address: broker.url, Topic: devices.getTopic('contact') })
    await checkAccessibility(page, 'admin-device-form')
    await clickButton(dialog, 'Add')
    await waitForText(page, 'No message yet')
    await submitDialog(page, 'Set a schedule', 'Save the schedule')
    await waitForText(page, 'Mon–Fri, 08:00–18:00, once anyone has been admitted')
    await submitDialog(page, 'Allow operators too', 'Confirm')
    await devices.waitForSubscriptions('contact')
    await devices.publish('contact', 'open')
    await waitForText(page.getByRole('alert'), 'Door forced open: Main entrance')
    await waitForText(page.getByRole('group', { name: 'Devices' }), /^Open$/)
    await checkAccessibility(page, 'admin-door-devices')
    await expectSoon(() => receiver.requests.length).toBe(1)

    await callApi('POST', '/accounts', { username: 'desk', password: PASSWORD, role: 'operator' })
    await callApi('POST', '/session', { username: 'desk', password: PASSWORD })
    await navigate('board')
    await page.reload()
    await waitForText(page, 'Ongoing')
    await checkAccessibility(page, 'admin-board')
    expect(await page.getByRole('button', { name: /^Unlock/ }).count()).toBe(1)
    await clickButton(page, /^Acknowledge/)
    await devices.publish('contact', 'closed')
    await waitForText(page, 'No alarms.')
    await submitDialog(page, 'Unlock Main entrance', 'Unlock now')
    await waitForText(page, /^Unlocked$/)
    await submitDialog(page, 'Lock down: Laboratory', 'Lock down')
    await submitDialog(page, 'Lock down every door', 'Lock down')
    await waitForText(page, 'The site is in lockdown.')
    await page.setViewportSize(PHONE)
    await checkAccessibility(page, 'admin-board-phone')
    expect(await page.getByRole('button', { name: /^End|^Unlock/ }).count()).toBe(0)
  })
})
