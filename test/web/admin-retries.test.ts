import { describe, expect, it } from 'vitest'
import { openAdmin, PASSWORD, seedSite } from '../support/admin-page.ts'
import { noChromium } from '../support/browser.ts'
import { checkAccessibility, clickButton, fillFields, waitForText } from '../support/pages.ts'

/** Lets the server handle the next `method` request to `path`, and drops its response. */
async function dropNextResponse({ page, expectedErrors }, method, path) {
  expectedErrors.push('ERR_FAILED')
  let dropped = false
  await page.route(path, async (route) => {
    if (dropped || route.request().method() !== method) return route.continue()
    dropped = true
    await route.fetch()
    await route.abort()
  })
}

describe.skipIf(noChromium)('a retry on a page', () => {
  it('completes a set-up whose blank site name created no account', async () => {
    const { page, server, callApi, expectedErrors } = await openAdmin({ signedIn: false })
    expectedErrors.push('400')
    await page.goto(server.setupUrl)
    await fillFields(page, {
      'Name of the site': '  ',
      'User name': 'admin',
      Password: PASSWORD,
      'Type it again': PASSWORD,
    })
    await clickButton(page, 'Create the administrator')
    await waitForText(page, 'Must not be empty.')
    expect(await callApi('GET', '/setup')).toEqual({ needed: true })
    await page.getByLabel('Name of the site').fill('School')
    await clickButton(page, 'Create the administrator')
    await waitForText(page, 'Sign out')
    expect(await callApi('GET', '/settings')).toMatchObject({ name: 'School', timeZone: 'Europe/London' })
  })

  it('adds a person once, and still adds a namesake', async () => {
    const admin = await openAdmin()
    const { page, callApi, navigate, expectedErrors } = admin
    expectedErrors.push('409')
    const dialog = page.getByRole('dialog')
    const addPerson = async (Name) => {
      await fillFields(dialog, { Name })
      await clickButton(dialog, 'Add')
    }
    await navigate('people')
    await dropNextResponse(admin, 'POST', '/api/people')
    await clickButton(page, 'Add a person')
    await addPerson('Ann')
    await waitForText(page, 'The server cannot be reached')
    await addPerson('Anne')
    await waitForText(page, 'An earlier try already added "Ann"')
    await addPerson('Ann')
    await page.getByRole('heading', { name: 'Ann', exact: true }).waitFor()
    expect((await callApi('GET', '/people')).total).toBe(1)
    await navigate('people')
    await clickButton(page, 'Add a person')
    await addPerson('Ann')
    await page.getByRole('heading', { name: 'Ann', exact: true }).waitFor()
    expect((await callApi('GET', '/people')).total).toBe(2)
  })

  it('tells an invitee that their answer is recorded, and staff see the refusal', async () => {
    const admin = await openAdmin()
    const { page, callApi, navigate, expectedErrors } = admin
    expectedErrors.push('401')
    const { person } = await seedSite(callApi)
    const { secret } = await callApi('POST', `/people/${person.id}/invitation`, {})
    await page.goto(`/enrol/#${secret}`)
    await dropNextResponse(admin, 'DELETE', '/api/invitation')
    await clickButton(page, 'No, thank you')
    await waitForText(page, 'The server cannot be reached')
    await clickButton(page, 'No, thank you')
    await waitForText(page, 'Your answer is recorded')
    await navigate('people')
    await waitForText(page.getByRole('table'), 'Declined face')
    await clickButton(page, 'Invite this list')
    await clickButton(page, 'Invite and download')
    await waitForText(page, 'Nobody in this list needs an invitation')
    await navigate(`people/${person.id}`)
    await waitForText(page, 'They declined an invitation on')
    await checkAccessibility(page, 'admin-person-declined')
  })
})
