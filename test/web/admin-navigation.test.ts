import { describe, expect, it } from 'vitest'
import { openAdmin, seedSite } from '../support/admin-page.ts'
import { noChromium } from '../support/browser.ts'
import { clickButton, waitForText } from '../support/pages.ts'

describe.skipIf(noChromium)('navigation in the administration pages', () => {
  it('fits the header in one row, and reaches every page through a submenu', async () => {
    const { page, navigate } = await openAdmin()
    await navigate('overview')
    const [header, submenu] = [page.locator('header'), page.getByRole('navigation', { name: 'Pages of' })]
    const menus = { People: ['Groups'], Doors: ['Controllers'], Settings: ['Accounts', 'API keys'] }
    for (const [menu, names] of Object.entries(menus)) {
      await header.getByRole('link', { name: menu }).click()
      for (const name of names) {
        await submenu.getByRole('link', { name }).click()
        await page.getByRole('heading', { name, level: 1 }).waitFor()
        expect(await page.locator('nav [aria-current]').allTextContents()).toEqual([menu, name])
      }
    }
    expect((await header.boundingBox()).height).toBeLessThan(60)
  })

  it("moves the focus within a door's page, and shows only what applies to its mode", async () => {
    const { page, callApi, navigate } = await openAdmin()
    const { door } = await seedSite(callApi)
    await navigate(`doors/${door.id}`)
    await page.getByRole('button', { name: 'Hardware' }).press('Enter')
    await page.keyboard.press('Tab')
    expect(await page.locator(':focus').textContent()).toBe('Pair a kiosk')

    await waitForText(page, /^Needs a kiosk$/)
    const headTurns = page.getByRole('region', { name: 'Head turns' })
    await headTurns.waitFor()
    await page.getByRole('radio', { name: /^Card and PIN/ }).check()
    await clickButton(page, 'Save the mode')
    await headTurns.waitFor({ state: 'detached' })
    await waitForText(page, 'Needs a kiosk or reader')
  })

  it('adds every door to a door group at once', async () => {
    const { page, callApi, navigate } = await openAdmin()
    for (const name of ['East', 'West']) await callApi('POST', '/doors', { name })
    const { id } = await callApi('POST', '/door-groups', { name: 'Building' })
    await navigate(`door-groups/${id}`)
    await page.getByLabel('East').check()
    await clickButton(page, 'Select all')
    await clickButton(page, 'Save the doors')
    await waitForText(page, 'Saved.')
    expect((await callApi('GET', `/door-groups/${id}`)).doors).toHaveLength(2)
  })
})
