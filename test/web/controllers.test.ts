import { it, onTestFinished } from 'vitest'
import { CONSENT_VERSION } from '../../src/access-control/people/consent.ts'
import { startController } from '../../src/server/index.ts'
import { openAdmin, seedSite } from '../support/admin-page.ts'
import { noChromium } from '../support/browser.ts'
import { noClips, readClipFrames } from '../support/clips.ts'
import { checkAccessibility, clickButton, openTestPage, submitDialog, waitForText } from '../support/pages.ts'
import { startPartitionProxy } from '../support/partition-proxy.ts'
import { createEnrollmentImages } from '../support/portraits.ts'
import { createSystemClocks, createTemporaryDirectory } from '../support/replica.ts'
import { simulateUser } from '../support/simulated-user.ts'

it.skipIf(noChromium || noClips)(
  'pairs a controller and a kiosk, admits a face with the server stopped, and shows what was missed',
  { timeout: 300_000 },
  async () => {
    const { site, server, page, callApi, navigate } = await openAdmin()
    const { person, door } = await seedSite(callApi)
    await callApi('PUT', `/people/${person.id}/consent`, { version: CONSENT_VERSION })
    const images = await createEnrollmentImages((await readClipFrames('woman')).frontal)
    await callApi('POST', `/people/${person.id}/enrolment`, {
      photos: images.map((image) => image.toString('base64')),
    })

    await navigate('controllers')
    await clickButton(page, 'Add a controller')
    await checkAccessibility(page, 'controller-new')
    await clickButton(page.getByRole('dialog'), 'Cancel')
    await submitDialog(page, 'Add a controller', 'Add', {
      Name: 'Lobby <b>',
      'Main entrance': true,
      'Hours that the doors work offline': '2',
    })
    await clickButton(page, 'Pair Lobby <b>')
    const code = await page.locator('.code').innerText()
    await checkAccessibility(page, 'controller-pairing')
    await using proxy = await startPartitionProxy(() => server.url)
    const controller = await startController({
      server: proxy.url,
      data: createTemporaryDirectory(),
      code,
      port: 0,
      clocks: createSystemClocks(site.clock),
    })
    onTestFinished(controller.close)
    await waitForText(page, `Its kiosks use ${controller.url}/kiosk/`)

    await navigate(`doors/${door.id}`)
    await waitForText(page, `at ${controller.url}`)
    await clickButton(page, 'Pair a kiosk')
    const { page: kiosk } = await openTestPage(controller.url, { permissions: ['camera'] })
    await kiosk.route('**/attempts/frame', (route) => (site.advance(200), route.continue()))
    await kiosk.goto(await page.getByLabel('Pairing link').inputValue())
    await waitForText(kiosk, 'Main entrance')

    proxy.setPartition('reset')
    await callApi('PATCH', `/people/${person.id}`, { suspended: true })
    site.advance(30_000)
    await page.getByRole('link', { name: 'See what it has missed.' }).click()
    await waitForText(page, 'It has missed 1 change')
    await waitForText(page, 'Person suspended')
    await checkAccessibility(page, 'controller-offline')

    await page.goto('about:blank')
    await server.close()
    await simulateUser(kiosk, 'woman')
    await kiosk.keyboard.type('0012345678\n')
    await waitForText(kiosk, 'Simulated lock: open')
    site.advance(2 * 3_600_000)
    await waitForText(kiosk, 'This door is closed')
  },
)
