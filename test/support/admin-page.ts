/** Opens the administration pages of a real server in Chromium. */
import { expect, onTestFinished } from 'vitest'
import { startServer } from '../../src/server/index.ts'
import { openTestPage } from './pages.ts'
import { createTestSite } from './site.ts'

export const PASSWORD = 'a few unrelated words'

/** With `signedIn`, creates the administrator `admin` and signs in. Other options go to the browser context. */
export async function openAdmin({ signedIn = true, ...options } = {}) {
  const site = await createTestSite()
  const server = await startServer({ site, port: 0 })
  onTestFinished(server.close)
  const { page, expectedErrors } = await openTestPage(server.url, {
    locale: 'en-GB',
    timezoneId: 'Europe/London',
    ...options,
  })

  async function callApi(method: string, path: string, data?: unknown, bearer?: string) {
    const headers = bearer ? { Authorization: `Bearer ${bearer}` } : undefined
    const response = await page.request.fetch(`/api${path}`, { method, data, headers })
    expect(response.ok(), await response.text()).toBe(true)
    return response.status() === 204 ? undefined : response.json()
  }
  if (signedIn)
    await callApi('POST', '/setup', {
      token: server.setupUrl.split('/').at(-1),
      username: 'admin',
      password: PASSWORD,
    })
  return {
    site,
    server,
    page,
    callApi,
    expectedErrors,
    navigate: (path: string) => page.goto(`/admin/#/${path}`),
  }
}

export const createCsvUpload = (text) => ({
  name: 'roster.csv',
  mimeType: 'text/csv',
  buffer: Buffer.from(text),
})

/** Creates a door that admits the group Staff on weekdays, and one member with a card and a PIN. */
export async function seedSite(callApi) {
  const group = await callApi('POST', '/groups', { name: 'Staff' })
  const person = await callApi('POST', '/people', {
    name: 'Test Person',
    reference: 't1',
    groupIds: [group.id],
  })
  await callApi('PUT', `/people/${person.id}/card`, { card: '0012345678' })
  await callApi('PUT', `/people/${person.id}/pin`, { pin: '830571' })
  const door = await callApi('POST', '/doors', { name: 'Main entrance' })
  const windows = [{ days: [1, 2, 3, 4, 5], from: '08:00', to: '18:00' }]
  await callApi('PUT', `/doors/${door.id}/rules`, { rules: [{ groupId: group.id, windows }] })
  return { person, door }
}
