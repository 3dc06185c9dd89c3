import { expect, it } from 'vitest'
import { runCli } from '../cli/run-cli.ts'
import { openAdmin } from '../support/admin-page.ts'
import { noChromium } from '../support/browser.ts'
import { checkAccessibility } from '../support/pages.ts'

it.skipIf(noChromium)('creates, lists and revokes keys, and deletes a collection', async () => {
  const { page, navigate, server, site } = await openAdmin()
  const getStatus = async (path, key) =>
    (await fetch(server.url + path, { headers: { 'x-api-key': key } })).status
  const [{ key: roleKey }] = (
    await runCli(site.data, 'api-key create --data . --role auditor --json')
  ).parseJsonLines()
  await navigate('api-keys')
  await page.getByRole('button', { name: 'Add a collection key' }).click()
  await page.getByLabel('What it is for').fill('Doorbell')
  await page.getByRole('textbox', { name: 'Collection' }).fill('Home')
  await page.getByRole('button', { name: 'Add', exact: true }).click()
  const key = await page.getByLabel('Key for Doorbell').inputValue()
  const getStatuses = async () => [
    await getStatus('/api/audit', roleKey),
    await getStatus('/api/v1/recognition/subjects', key),
  ]
  expect(await getStatuses()).toEqual([200, 200])
  await checkAccessibility(page, 'api-keys')

  await page.getByRole('button', { name: 'Revoke the key auditor' }).click()
  await page.getByRole('button', { name: 'Revoke the key', exact: true }).click()
  await page.getByRole('button', { name: 'Delete the collection Home' }).click()
  await page.getByRole('button', { name: 'Delete the collection', exact: true }).click()
  await page.getByText('There are no keys.').waitFor()
  expect(await getStatuses()).toEqual([401, 401])
})
