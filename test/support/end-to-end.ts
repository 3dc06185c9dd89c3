/**
 * An end-to-end fixture: a site before setup, its server, a broker, and three browser pages with fake
 * cameras.
 */
import type { Page } from 'playwright-core'
import { expect } from 'vitest'
import { startServer } from '../../src/server/index.ts'
import { launchChromium, noChromium } from './browser.ts'
import { createChallengeRandom, noClips } from './clips.ts'
import { noMosquitto, startMosquitto } from './mosquitto.ts'
import { createTestSite } from './site.ts'

export const noEndToEnd = noChromium || noMosquitto || noClips
export const END_TO_END_TIMEOUT_MS = 60_000

export const waitForCameraState = (page: Page, state: 'on' | 'off' | 'unused') =>
  expect
    .poll(() => page.evaluate(`window.lastStream ? (lastStream.active ? 'on' : 'off') : 'unused'`), {
      timeout: END_TO_END_TIMEOUT_MS,
    })
    .toBe(state)

export async function startEndToEndFixture(now: string) {
  /** Lines that the server logged, and uncaught page errors. */
  const errors: string[] = []

  async function openPage(width: number, height: number) {
    const page = await browser.newPage({
      viewport: { width, height },
      timezoneId: 'UTC',
      reducedMotion: 'reduce',
      permissions: ['camera'],
    })
    page.setDefaultTimeout(END_TO_END_TIMEOUT_MS)
    page.on('pageerror', (error) => errors.push(error.message))
    await page.addInitScript(() => {
      const getUserMedia = navigator.mediaDevices?.getUserMedia.bind(navigator.mediaDevices)
      if (getUserMedia)
        navigator.mediaDevices.getUserMedia = async (constraints) =>
          (globalThis.lastStream = await getUserMedia(constraints))
    })
    return page
  }

  const site = await createTestSite({ now, random: createChallengeRandom(['left', 'right']), keep: true })
  const log = { write: (line) => errors.push(line) }
  const server = await startServer({ site, port: 0, log })
  const broker = await startMosquitto()
  const unlocks = await broker.listen('facespace/+/unlock')
  const browser = await launchChromium()
  const admin = await openPage(1280, 900)
  const invitee = await openPage(390, 780)
  const kiosk = await openPage(1024, 768)
  // Its timers still run in real time, but a test can fast-forward them.
  await kiosk.clock.install()
  // The site's clock advances with each frame, so that challenge timeouts do not depend on the machine's
  // speed.
  await kiosk.route('**/attempts/frame', (route) => {
    site.advance(200)
    return route.continue()
  })

  const fixture = {
    site,
    server,
    broker,
    unlocks,
    admin,
    invitee,
    kiosk,
    errors,
    async restartServer() {
      fixture.server = await startServer({ site, port: server.port, log })
    },
    async close() {
      await browser.close()
      await fixture.server.close()
      await Promise.all([broker.close(), site.close()])
    },
  }
  return fixture
}

export type EndToEndFixture = Awaited<ReturnType<typeof startEndToEndFixture>>
