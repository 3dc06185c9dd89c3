import { describe, expect, it } from 'vitest'
import { createCsvUpload, openAdmin, seedSite } from '../support/admin-page.ts'
import { noChromium } from '../support/browser.ts'
import { checkAccessibility, clickButton, readDownload, submitDialog, waitForText } from '../support/pages.ts'

describe.skipIf(noChromium)('the administration pages for people', () => {
  it('map roster columns, allow a held row, and suspend people missing from the roster', async () => {
    const { page, callApi, navigate } = await openAdmin()
    const { person } = await seedSite(callApi)
    await callApi('DELETE', `/people/${person.id}/card`)
    await callApi('PATCH', `/people/${person.id}`, { validUntil: '2098-01-31' })
    await callApi('POST', '/people', { name: 'Left Out', reference: 't2' })
    await callApi(
      'DELETE',
      `/people/${(await callApi('POST', '/people', { name: 'Gone', reference: 't3' })).id}`,
    )
    await navigate('import')
    const rows = [
      't1,Test Person,Staff,12345678,2099-06-30',
      't3,Gone,Staff,,',
      't4,New Person,Lab,555123,2099-06-30',
    ]
    await page
      .getByLabel('Roster')
      .setInputFiles(createCsvUpload(['id,name,Team,card,Finishes', ...rows].join('\n')))
    await waitForText(page, 'No column gives groups')
    await checkAccessibility(page, 'admin-roster-unmapped')
    await page.getByLabel('Team').selectOption('Groups')
    await page.getByLabel('Finishes').selectOption('Last day')
    await waitForText(page, 'Their last day, 2098-01-31, was set by hand')
    await waitForText(page, 'The card …5678 was withdrawn')
    await waitForText(page, 'Import 1 person')
    await page.getByLabel('Test Person').check()
    await page.getByLabel('What to do with them').selectOption('all')
    await waitForText(page, 'Import 2 people and suspend 1 missing person')
    await checkAccessibility(page, 'admin-roster-again')
    await clickButton(page, 'Import 2 people and suspend 1 missing person')
    await waitForText(page, 'Imported')
    expect((await callApi('GET', '/people')).items).toMatchObject([
      { name: 'Left Out', suspended: true },
      { name: 'New Person', groups: [{ name: 'Lab' }], validUntil: '2099-06-30' },
      { name: 'Test Person', validUntil: '2099-06-30', cardEnding: null },
    ])
  })

  it('warn that a card alone opens no door, and offer a PIN when consent is withdrawn', async () => {
    const { page, callApi, navigate } = await openAdmin()
    const { person, door } = await seedSite(callApi)
    await callApi('DELETE', `/people/${person.id}/pin`)
    await callApi('PUT', `/people/${person.id}/consent`, { version: '1' })
    await navigate(`doors/${door.id}`)
    await waitForText(page, 'No: needs a PIN or a face')
    await navigate('people')
    await waitForText(page, /^Needs a PIN or a face/)
    expect(await page.getByText('Active', { exact: true }).count()).toBe(0)
    await checkAccessibility(page, 'admin-people-needs')
    await navigate(`people/${person.id}`)
    await clickButton(page, 'Withdraw consent')
    await waitForText(page, 'They have no PIN, so no door will open')
    await checkAccessibility(page, 'admin-withdrawal')
    await clickButton(page, 'Cancel')
    await submitDialog(page, 'Withdraw consent', 'Withdraw and erase', {
      PIN: '830571',
      'Type it again': '830571',
    })
    await waitForText(page, /^Active$/)
    expect(await callApi('GET', `/people/${person.id}`)).toMatchObject({ hasPin: true, consent: null })
  })

  it('invite the filtered list, and download valid invitation links', async () => {
    const { page, callApi, navigate } = await openAdmin()
    await seedSite(callApi)
    await callApi('POST', '/people', { name: 'Someone Else' })
    await navigate('people')
    await page.getByLabel('Group').selectOption('Staff')
    await clickButton(page, 'Invite this list')
    const download = page.waitForEvent('download')
    await clickButton(page, 'Invite and download')
    await waitForText(page, 'Invited 1 person')
    await checkAccessibility(page, 'admin-invited')
    const [, row] = (await readDownload(await download)).split('\r\n')
    await page.goto(row.split(',')[2])
    await waitForText(page, 'Hello, Test Person')
  })
})
