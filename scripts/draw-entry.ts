/** Takes the entry manual's screenshots of the built pages, on a synthetic site. Needs Chromium and Mosquitto. */
import { mkdtempDisposableSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { connectAsync } from 'mqtt'
import type { Page } from 'playwright-core'
import sharp from 'sharp'
import { startServer } from '../src/server/index.ts'
import { launchChromium } from '../test/support/browser.ts'
import { startMosquitto } from '../test/support/mosquitto.ts'

const DOOR_NAMES = ['Main entrance', 'Laboratory', 'Library']
const WEEKDAYS = [1, 2, 3, 4, 5]
const GROUP_WINDOWS = {
  Staff: { days: [...WEEKDAYS, 6, 7], from: '00:00', to: '24:00' },
  Students: { days: WEEKDAYS, from: '08:00', to: '20:00' },
}

async function saveScreenshot(page: Page, name: string): Promise<void> {
  await sharp(await page.screenshot({ animations: 'disabled' }))
    .png({ palette: true, dither: 0 })
    .toFile(`docs/pictures/${name}.png`)
}

using data = mkdtempDisposableSync(join(tmpdir(), 'facespace-'))
await using resources = new AsyncDisposableStack()
const broker = resources.adopt(await startMosquitto(), (started) => started.close())
const client = resources.adopt(await connectAsync(broker.url), (connected) => connected.endAsync())
const server = resources.adopt(await startServer({ data: data.path, port: 0 }), (started) => started.close())
const browser = resources.use(await launchChromium())
const page = await browser.newPage({ baseURL: server.url, viewport: { width: 1040, height: 604 } })

async function callApi(method: string, path: string, body?: unknown): Promise<Record<string, string>> {
  const response = await page.request.fetch(`/api${path}`, { method, data: body, failOnStatusCode: true })
  return response.json()
}

const token = server.setupUrl!.split('/').at(-1)
await callApi('POST', '/setup', { token, username: 'admin', password: crypto.randomUUID() })
const rules = []
for (const [name, window] of Object.entries(GROUP_WINDOWS))
  rules.push({ groupId: (await callApi('POST', '/groups', { name })).id, windows: [window] })
const doorIds: string[] = []
for (const name of DOOR_NAMES) {
  const { id } = await callApi('POST', '/doors', { name, lock: { kind: 'mqtt', url: broker.url } })
  await callApi('PUT', `/doors/${id}/rules`, { rules })
  await client.publishAsync(id, 'closed', { retain: true, qos: 1 })
  const source = { kind: 'mqtt', url: broker.url, topic: id }
  await callApi('POST', `/doors/${id}/devices`, { kind: 'contact', name: 'Door contact', source })
  doorIds.push(id)
}

const kiosk = await browser.newPage({ baseURL: server.url, viewport: { width: 520, height: 390 } })
await kiosk.goto((await callApi('POST', `/doors/${doorIds[0]}/pairing`)).path)
await kiosk.getByText('Tap to enter').waitFor()
await saveScreenshot(kiosk, 'kiosk')

await page.goto(`/admin/#/doors/${doorIds[0]}`)
for (const text of ['In service', 'Students', 'No schedule']) await page.getByText(text).first().waitFor()
await saveScreenshot(page, 'door')

await page.goto('/admin/#/board')
await page
  .getByText('Closed', { exact: true })
  .nth(DOOR_NAMES.length - 1)
  .waitFor()
await client.publishAsync(doorIds[1], 'open')
await page.getByText('Ongoing').waitFor()
await saveScreenshot(page, 'board')
