import { expect, it } from 'vitest'
import { installNetworks } from '../../src/workflows/index.ts'
import { openAdmin, seedSite } from '../support/admin-page.ts'
import { noChromium } from '../support/browser.ts'
import { useModelsDirectory, WEIGHT_MIRROR } from '../support/networks.ts'
import { checkAccessibility, clickButton } from '../support/pages.ts'
import { noSharedData } from '../support/shared.ts'

it.skipIf(noChromium || noSharedData)(
  'offers no turns only with passive liveness, and shows its rates and its limit',
  async () => {
    using _models = useModelsDirectory()
    const { page, callApi, navigate } = await openAdmin()
    const { door } = await seedSite(callApi)
    await navigate(`doors/${door.id}`)
    await page.getByText('until passive liveness is installed').waitFor()
    expect(await page.getByLabel('No turns').count()).toBe(0)

    await installNetworks(['minifasnet'], { from: WEIGHT_MIRROR })
    await page.reload()
    await page.getByLabel('No turns').check()
    await page.getByText('Screens and masks were not measured').waitFor()
    await checkAccessibility(page, 'admin-head-turns')
    await clickButton(page, 'Save the head turns')
    await expect.poll(async () => (await callApi('GET', `/doors/${door.id}`)).headTurns).toBe(0)
  },
)
