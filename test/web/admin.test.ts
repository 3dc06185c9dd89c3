import { describe, expect, it } from 'vitest'
import { storeEnrollment } from '../../src/access-control/faces/templates.ts'
import { incrementRevision } from '../../src/access-control/people/index.ts'
import { createCsvUpload, openAdmin, PASSWORD, seedSite } from '../support/admin-page.ts'
import { noChromium } from '../support/browser.ts'
import { checkAccessibility, clickButton, fillFields, submitDialog, waitForText } from '../support/pages.ts'
import { createEnrollmentUploads, getPortraitPath } from '../support/portraits.ts'
import { noSharedData } from '../support/shared.ts'

const MARKUP = '<img src=x onerror=alert(1)>'

describe.skipIf(noChromium)('the administration pages', () => {
  it('set up a site from its setup link, and sign in by keyboard', async () => {
    const { server, page, callApi, expectedErrors } = await openAdmin({ signedIn: false })
    await page.goto(server.setupUrl)
    await fillFields(page, {
      'Name of the site': 'School',
      'User name': 'admin',
      Password: PASSWORD,
      'Type it again': 'slip',
    })
    await clickButton(page, 'Create the administrator')
    await waitForText(page, 'The two entries differ')
    await checkAccessibility(page, 'admin-set-up')
    await fillFields(page, { 'Type it again': PASSWORD })
    await clickButton(page, 'Create the administrator')
    await waitForText(page, '0 of 7 done')
    expect(page.url()).toBe(`${server.url}/admin/#/`)
    expect(await callApi('GET', '/settings')).toMatchObject({ name: 'School', timeZone: 'Europe/London' })
    await checkAccessibility(page, 'admin-overview-empty')

    expectedErrors.push('status of 401')
    await clickButton(page, 'Sign out')
    await waitForText(page, 'Forgotten your password?')
    for (const text of ['admin', 'wrong\n']) {
      await page.keyboard.press('Tab')
      await page.keyboard.type(text)
    }
    await waitForText(page, 'The name or the password is wrong')
    await checkAccessibility(page, 'admin-sign-in')
    await page.keyboard.press('ControlOrMeta+A')
    await page.keyboard.type(`${PASSWORD}\n`)
    await waitForText(page, 'Getting started')

    await callApi('DELETE', '/session')
    await waitForText(page, 'Your session has ended')
  })

  it('import, edit, suspend and delete people, and escape markup in names', async () => {
    const { page, callApi, navigate } = await openAdmin()
    await navigate('groups')
    await submitDialog(page, 'Add a group', 'Add', { Name: 'Staff' })
    await checkAccessibility(page, 'admin-groups')

    await navigate('import')
    await page.getByLabel('Roster').setInputFiles(createCsvUpload('id,name,last day\nt1,One,soon\nt2,Two,\n'))
    await waitForText(page, 'Nothing can be imported')
    await page
      .getByLabel('Roster')
      .setInputFiles(createCsvUpload(`id;name;groups\nt1;Test One;Staff\nt2;${MARKUP};Lab\n`))
    await waitForText(page, 'Import 2 people')
    await checkAccessibility(page, 'admin-roster')
    expect((await callApi('GET', '/people')).total).toBe(0)
    await clickButton(page, 'Import 2 people')
    await page.getByRole('link', { name: 'See the people' }).click()
    await waitForText(page, MARKUP)
    await checkAccessibility(page, 'admin-people')
    await fillFields(page, { Search: 'test' })
    await waitForText(page, '1 person')
    await page.getByRole('link', { name: 'Test One' }).click()

    await page.getByLabel('Lab', { exact: true }).check()
    await fillFields(page, { 'Last day': '2099-06-30' })
    await submitDialog(page, 'Set a card', 'Save the card', { 'Card number': '0012345678' })
    await submitDialog(page, 'Set a PIN', 'Save the PIN', { PIN: '830571', 'Type it again': '830571' })
    await clickButton(page, 'Save')
    await waitForText(page, 'Saved.')
    await submitDialog(page, 'Suspend', 'Suspend')
    expect((await callApi('GET', '/people?search=t1')).items).toMatchObject([
      {
        cardEnding: '5678',
        hasPin: true,
        suspended: true,
        validUntil: '2099-06-30',
        groups: [{ name: 'Lab' }, { name: 'Staff' }],
      },
    ])
    await checkAccessibility(page, 'admin-person')

    for (const key of ['Enter', 'Escape']) {
      await clickButton(page, 'Delete')
      await page.getByRole('dialog').waitFor()
      await page.keyboard.press(key)
      await page.locator('dialog').waitFor({ state: 'detached' })
      expect(await page.evaluate('document.activeElement.textContent')).toBe('Delete')
    }
    expect((await callApi('GET', '/people')).total).toBe(2)
    await submitDialog(page, 'Delete', 'Delete for good')
    await waitForText(page, '1 person')
  })

  it.skipIf(noSharedData)(
    'enroll after consent, erase on withdrawal, and approve an invitation',
    async () => {
      const { page, callApi, navigate } = await openAdmin()
      const { person } = await seedSite(callApi)
      const photos = await createEnrollmentUploads(getPortraitPath('001'))
      const getEnrollmentStatus = async () => (await callApi('GET', `/people/${person.id}`)).enrolment
      await navigate(`people/${person.id}`)
      await clickButton(page, 'Enrol here')
      await page.getByLabel('has read this and agrees').check()
      await checkAccessibility(page, 'admin-consent')
      await clickButton(page, 'Record consent')
      await page.getByLabel('Or upload photos').setInputFiles(photos)
      await waitForText(page, 'Use these photos')
      await checkAccessibility(page, 'admin-enrolment')
      await clickButton(page, 'Use these photos')
      await waitForText(page, 'Their face is enrolled')
      await submitDialog(page, 'Withdraw consent', 'Withdraw and erase')
      expect(await getEnrollmentStatus()).toBe('none')

      await clickButton(page, 'Invite by link')
      const secret = (await page.getByLabel('Invitation link').inputValue()).split('#')[1]
      await callApi(
        'POST',
        '/invitation',
        { consent: true, photos: photos.map(({ buffer }) => buffer.toString('base64')) },
        secret,
      )
      await navigate('people')
      await waitForText(page, 'Awaiting approval')
      await checkAccessibility(page, 'admin-approvals')
      await submitDialog(page, 'Approve Test Person', 'Approve')
      expect(await getEnrollmentStatus()).toBe('active')
    },
  )

  it('save settings and accounts, and show each role only its permitted pages', async () => {
    const { page, callApi, navigate } = await openAdmin()
    const { person, door } = await seedSite(callApi)
    await navigate('settings')
    await submitDialog(page, 'Add a holiday', 'Add', {
      Name: 'Closure',
      Date: '2026-12-24',
      'Last day': '2026-12-26',
    })
    await submitDialog(page, 'Remove 24 Dec 2026 to 26 Dec 2026', 'Remove', { From: '2026-12-26' })
    expect((await callApi('GET', '/holidays')).items).toHaveLength(2)
    await checkAccessibility(page, 'admin-settings')
    await navigate('accounts')
    await submitDialog(page, 'Add an account', 'Add', {
      'User name': 'desk',
      Password: PASSWORD,
      'Type it again': PASSWORD,
    })
    await callApi('POST', '/accounts', { username: 'audit', password: PASSWORD, role: 'auditor' })
    await checkAccessibility(page, 'admin-accounts')

    async function signInAs(username) {
      await clickButton(page, 'Sign out')
      await fillFields(page, { 'User name': username, Password: PASSWORD })
      await clickButton(page, 'Sign in')
      await waitForText(page, 'Sign out')
    }
    await signInAs('desk')
    expect(await page.locator('header nav a').allTextContents()).toEqual(['People', 'Board', 'Controllers'])
    await navigate(`people/${person.id}`)
    await fillFields(page, { Name: 'Test Person Two' })
    const concurrentUpdate = await callApi('PATCH', `/people/${person.id}`, { validUntil: '2026-01-31' })
    await clickButton(page, 'Save')
    await waitForText(page, 'Saved.')
    expect(await callApi('GET', `/people/${person.id}`)).toEqual({
      ...concurrentUpdate,
      name: 'Test Person Two',
      version: expect.any(String),
    })
    await navigate('accounts')
    await waitForText(page, 'No such page')

    await signInAs('audit')
    expect(await page.locator('header nav a').allTextContents()).toEqual([
      'Overview',
      'Groups',
      'Board',
      'Doors',
      'Log',
    ])
    await navigate(`doors/${door.id}`)
    await waitForText(page, 'Test Person')
    await checkAccessibility(page, 'admin-door-auditor')
    expect(new Set(await page.locator('main .button').allTextContents())).toEqual(
      new Set(['Why?', 'Details']),
    )
    await navigate('log')
    await fillFields(page, { Person: 'test pers' })
    await page.locator('a.found').click()
    await waitForText(page, 'Only events about Test Person')
    await navigate('account')
    await fillFields(page, {
      'Current password': PASSWORD,
      'New password': 'some other words',
      'Type it again': 'some other words',
    })
    await clickButton(page, 'Change password')
    await waitForText(page, 'Your password is changed')
    await checkAccessibility(page, 'admin-own-account')
  })

  it('say what installing a network gains, and invite whoever enrolled with an older one', async () => {
    const { page, navigate } = await openAdmin()
    await navigate('overview')
    await waitForText(page, 'facespace models install')
    const status = {
      embeddingModel: 'espressif-mbf@1',
      isBundled: false,
      outdated: 2,
      missingModels: [{ embeddingModel: 'mfn@1', people: 1 }],
    }
    await page.route('**/api/enrolments/models', (route) => route.fulfill({ json: status }))
    await page.reload()
    await waitForText(page, 'lacks the network mfn@1')
    await checkAccessibility(page, 'admin-networks')
    await page.getByRole('button', { name: 'Invite them' }).click()
    const request = page.waitForRequest('**/api/people/invitations')
    await page.getByRole('button', { name: 'Invite and download' }).click()
    expect((await request).postDataJSON()).toEqual({ only: 'outdated' })
    await navigate('people?only=outdated')
    expect(await page.getByLabel('Show').inputValue()).toBe('outdated')
  })

  it('flag an unusable template', async () => {
    const { site, page, callApi, navigate } = await openAdmin()
    const { person, door } = await seedSite(callApi)
    await callApi('POST', '/people', { name: 'Someone Else' })
    await site.write(async (trx) => {
      await storeEnrollment(site, trx, 'active', {
        personId: person.id,
        embeddingsByModel: [[{ descriptor: 'retired@0', vector: new Uint8Array(8) }]],
      })
      await incrementRevision(trx, [person.id])
    })
    for (const path of ['people', `people/${person.id}`]) {
      await navigate(path)
      await page.locator('.badge', { hasText: 'Face must be enrolled again' }).waitFor()
      await checkAccessibility(page, `admin-unusable-${path === 'people' ? 'list' : 'person'}`)
    }
    await waitForText(page, 'damaged or out of date')
    expect((await callApi('GET', '/people?only=unusable')).items).toMatchObject([{ id: person.id }])
    expect(await callApi('GET', `/doors/${door.id}/explain?personId=${person.id}`)).toMatchObject({
      canIdentify: false,
    })
  })

  it('fit a phone viewport in dark mode, and report an unreachable server', async () => {
    const { page, callApi, navigate, expectedErrors } = await openAdmin({
      colorScheme: 'dark',
      viewport: { width: 375, height: 720 },
    })
    const { person, door } = await seedSite(callApi)
    for (const path of ['overview', `people/${person.id}`, 'log', `doors/${door.id}`]) {
      await navigate(path)
      await page.locator('.card').first().waitFor()
      await checkAccessibility(page, `admin-phone-${path.split('/')[0]}`)
    }
    await navigate('people')
    await waitForText(page, 'Test Person')
    expectedErrors.push('ERR_INTERNET_DISCONNECTED')
    await page.context().setOffline(true)
    await page.getByRole('link', { name: 'Groups', exact: true }).click()
    await waitForText(page, 'The server cannot be reached')
    await page.context().setOffline(false)
    await clickButton(page, 'Try again')
    await waitForText(page, '1 person')
  })
})
