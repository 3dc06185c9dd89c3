import { URI } from 'otpauth'
import { describe, expect, it, vi } from 'vitest'
import { encryptTemplate } from '../../src/access-control/faces/templates.ts'
import { openAdmin, PASSWORD, seedSite } from '../support/admin-page.ts'
import { noChromium } from '../support/browser.ts'
import { startOidcProvider } from '../support/oidc.ts'
import {
  checkAccessibility,
  clickButton,
  fillFields,
  PHONE,
  readDownload,
  submitDialog,
  waitForText,
} from '../support/pages.ts'
import { parseLink, startMailServer } from '../support/smtp.ts'

const PIN_FIELDS = { PIN: '597042', 'Type it again': '597042' }

describe.skipIf(noChromium)('self-service', () => {
  it('leads from a mailed invitation to a PIN, and to the personal page', async () => {
    await using mail = await startMailServer()
    mail.rejections.set('gone@example.org', 550)
    const { page, callApi, navigate, expectedErrors } = await openAdmin()
    const { person } = await seedSite(callApi)
    const path = `/people/${person.id}`
    await callApi('DELETE', `${path}/pin`)
    await callApi('PATCH', path, { email: 'person@example.org' })
    await callApi('POST', '/people', { name: 'Has Left', email: 'gone@example.org' })
    const openMailedLink = async (subject) =>
      page.goto(
        parseLink(
          await vi.waitUntil(
            () => mail.messages.find((message) => message.subject.startsWith(subject)),
            30_000,
          ),
        ).url,
      )

    await navigate('settings')
    await clickButton(page, 'Add a mail server')
    await page.getByLabel('Encryption').selectOption('none')
    await fillFields(page, {
      Host: '127.0.0.1',
      Port: String(mail.settings.port),
      'Sender’s address': mail.settings.from,
    })
    await checkAccessibility(page, 'admin-mail-server')
    await clickButton(page.getByRole('dialog'), 'Save')
    await fillFields(page, { 'Send a test to': 'admin@example.org' })
    await clickButton(page, 'Send a test')
    await waitForText(page, 'The mail server accepted it')
    await navigate('people')
    await clickButton(page, 'Invite this list')
    await clickButton(page, 'Invite by mail')
    await waitForText(page.getByRole('dialog'), 'Sending 2 messages')
    await navigate('overview')
    await waitForText(page, 'Mailbox unavailable')
    await waitForText(page, '5 of 7 done')
    await checkAccessibility(page, 'admin-checklist')
    await navigate(`people/${person.id}`)
    await clickButton(page, 'Create a personal link')
    await page.getByLabel('Link to their page').waitFor()
    await checkAccessibility(page, 'admin-personal-link')

    await page.setViewportSize(PHONE)
    await openMailedLink('Set up your door access')
    await fillFields(page, PIN_FIELDS)
    await checkAccessibility(page, 'enrol-pin')
    await clickButton(page, 'Save the PIN')
    await waitForText(page, 'Your PIN is saved')
    await checkAccessibility(page, 'enrol-after-pin')
    await clickButton(page, 'No, thank you')
    await page.getByRole('link', { name: '/me/' }).click()
    await fillFields(page, { 'Your e-mail address': 'person@example.org' })
    await checkAccessibility(page, 'me-request')
    await clickButton(page, 'Send me a link')
    await callApi('PUT', `${path}/consent`, { version: '1' })
    await openMailedLink('Your door access')
    await submitDialog(page, 'Change your PIN', 'Save the PIN', PIN_FIELDS)
    await checkAccessibility(page, 'me-record')
    await submitDialog(page, 'Report lost: card 5678', 'Block the card')
    await page.locator('section:focus', { hasText: 'You have no card' }).waitFor()
    await submitDialog(page, 'Withdraw consent', 'Withdraw and erase')
    const download = page.waitForEvent('download')
    await clickButton(page, 'Download your record')
    expect(JSON.parse(await readDownload(await download)).person).toMatchObject({
      cards: [],
      hasPin: true,
      consent: null,
    })
    const personalUrl = page.url()
    await clickButton(page, 'Enrol your face')
    await waitForText(page, 'Please read this first')
    await page.goto(personalUrl)
    await clickButton(page, 'Sign out')
    await waitForText(page, 'Your e-mail address')
    await page.waitForURL('**/me/')
    expectedErrors.push('401')
    await page.goto(personalUrl)
    await waitForText(page, 'This link has expired')
  })

  it('approves many faces at once, but no replacement unless it is ticked', async () => {
    const { site, page, callApi, navigate } = await openAdmin()
    for (const [name, ...statuses] of [
      ['First', 'pending'],
      ['Second', 'pending'],
      ['Renewal', 'active', 'pending'],
    ]) {
      const { id } = await callApi('POST', '/people', { name })
      await callApi('PUT', `/people/${id}/consent`, { version: '1' })
      const rows = statuses.map((status) =>
        encryptTemplate(site, id, status, [{ descriptor: 'other', vector: new Uint8Array(4) }]),
      )
      await site.write((trx) => trx.insertInto('templates').values(rows).execute())
    }
    await navigate('people')
    await clickButton(page, 'Approve many')
    await checkAccessibility(page, 'admin-approve-many')
    await clickButton(page, 'Approve the ticked')
    await waitForText(page, 'Approved 2 faces')
    expect((await callApi('GET', '/enrolments')).items).toMatchObject([{ name: 'Renewal' }])
  })
})

it.skipIf(noChromium)(
  'staff sign in through a provider on another site, or locally with a code',
  async () => {
    const { site, server, page, navigate, expectedErrors } = await openAdmin()
    using provider = await startOidcProvider(server.url, { host: 'localhost' })
    const { name, issuer, clientId, clientSecret, scope } = provider.settings
    expectedErrors.push('401', '403', `A request to ${issuer}/`)
    await navigate('accounts')
    await clickButton(page, 'Connect a provider')
    await page.getByText('Scopes and claims').click()
    await fillFields(page, {
      Name: name,
      Issuer: issuer,
      'Client ID': clientId,
      'Client secret': clientSecret,
      'Operator groups': 'other\nreception\n',
      Scopes: scope,
    })
    await checkAccessibility(page, 'admin-provider')
    await clickButton(page, 'Save')
    await waitForText(page, 'Connected to')

    await navigate('account')
    await clickButton(page, 'Add an authenticator')
    const card = page.getByRole('region', { name: 'Authenticator app' })
    const totp = URI.parse(
      `otpauth://totp/admin?secret=${await card.getByLabel('Key', { exact: true }).inputValue()}`,
    )
    await fillFields(card, { Code: totp.generate({ timestamp: site.clock() }), 'Current password': PASSWORD })
    await checkAccessibility(page, 'admin-authenticator')
    await clickButton(page, 'Require the code')
    await waitForText(page, 'Remove the authenticator')
    await clickButton(page, 'Sign out')

    provider.user = { sub: 'u1', preferred_username: 'receptionist', groups: [] }
    await clickButton(page, 'Sign in with Campus')
    await waitForText(page, 'None of your groups')
    provider.user.groups = ['reception']
    await clickButton(page, 'Sign in with Campus')
    await waitForText(page, 'receptionist')
    expect(page.url()).toBe(`${server.url}/admin/`)
    await clickButton(page, 'Sign out')

    await fillFields(page, { 'User name': 'admin', Password: PASSWORD })
    await clickButton(page, 'Sign in')
    await fillFields(page, { Code: totp.generate({ timestamp: site.clock() + 30_000 }) })
    await checkAccessibility(page, 'admin-sign-in-code')
    await clickButton(page, 'Sign in')
    await waitForText(page, 'Getting started')
    await navigate('accounts')
    await waitForText(page.getByRole('table'), 'Single sign-on')
    await checkAccessibility(page, 'admin-accounts-provider')
  },
)
