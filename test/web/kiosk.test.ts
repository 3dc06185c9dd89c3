import { describe, expect, it } from 'vitest'
import { needsFace } from '../../src/access-control/index.ts'
import { openAdmin } from '../support/admin-page.ts'
import { noChromium } from '../support/browser.ts'
import { findFreePort } from '../support/free-port.ts'
import { checkAccessibility, clickButton, fillFields, waitForText } from '../support/pages.ts'

const PIN = '135792'

/** Opens a paired kiosk beside the administrator's page. Its camera is broken, and its wake lock is WebKit's. */
async function openKiosk(doorSettings = {}) {
  const admin = await openAdmin()
  const { page, callApi } = admin
  const group = await callApi('POST', '/groups', { name: 'Staff' })
  const person = await callApi('POST', '/people', { name: 'Test Person', groupIds: [group.id] })
  await callApi('PUT', `/people/${person.id}/card`, { card: '1A2345' })
  await callApi('PUT', `/people/${person.id}/pin`, { pin: PIN })
  const door = await callApi('POST', '/doors', { name: 'Laboratory', ...doorSettings })
  const windows = [{ days: [1, 2, 3, 4, 5, 6, 7], from: '00:00', to: '24:00' }]
  await callApi('PUT', `/doors/${door.id}/rules`, { rules: [{ groupId: group.id, windows }] })
  const kiosk = await page.context().newPage()
  await kiosk.addInitScript(() => {
    navigator.mediaDevices.getUserMedia = () => Promise.reject(new DOMException('', 'NotFoundError'))
    Object.assign(globalThis, { spoken: [], noteCount: 0 })
    globalThis.SpeechSynthesisUtterance = function (text) {
      this.text = text
    }
    speechSynthesis.getVoices = () => [
      { name: 'remote', lang: 'en-US', default: true },
      { name: 'local', lang: 'en-GB', localService: true },
    ]
    speechSynthesis.speak = ({ voice, text }) => globalThis.spoken.push(`${voice.name}: ${text}`)
    const { start } = OscillatorNode.prototype
    OscillatorNode.prototype.start = function (time) {
      globalThis.noteCount++
      start.call(this, time)
    }
    navigator.wakeLock.request = async () => {
      if (!window.event?.isTrusted || !['click', 'keydown'].includes(window.event.type))
        throw new DOMException('', 'NotAllowedError')
      globalThis.wakeLockCount = (globalThis.wakeLockCount ?? 0) + 1
      return new EventTarget()
    }
  })
  await kiosk.goto(new URL((await callApi('POST', `/doors/${door.id}/pairing`)).path, admin.server.url).href)
  await waitForText(kiosk, /hold your card/i)
  const swipeCard = (card) => kiosk.keyboard.type(`${card}\n`)
  async function enterPin() {
    await waitForText(kiosk, 'Type your PIN')
    for (const key of [...PIN, 'Enter']) await clickButton(kiosk, key)
  }
  return { ...admin, kiosk, door, person, swipeCard, enterPin }
}

/** Sends the key positions of `1A2345` and Enter, as a French layout translates them. */
async function swipeUnderFrenchLayout(page) {
  const session = await page.context().newCDPSession(page)
  const keys = { Digit1: '&', KeyA: 'q', Digit2: 'é', Digit3: '"', Digit4: "'", Digit5: '(' }
  for (const [code, key] of Object.entries(keys))
    await session.send('Input.dispatchKeyEvent', { type: 'keyDown', code, key, text: key })
  await page.keyboard.press('Enter')
}

describe.skipIf(noChromium)('a kiosk', () => {
  it('reads a card under a French layout, as the administration page does', async () => {
    const { page, navigate, callApi, kiosk, person, enterPin } = await openKiosk()
    await callApi('PUT', `/people/${person.id}/card`, { card: '999999' })
    await navigate(`people/${person.id}`)
    await clickButton(page, 'Replace the card')
    await page.getByLabel('Card number').focus()
    await swipeUnderFrenchLayout(page)
    await expect.poll(async () => (await callApi('GET', `/people/${person.id}`)).cardEnding).toMatch(/45$/)
    await kiosk.evaluate(`addEventListener('keydown', (e) => e.key === "'" && (window.quickFindKey = e))`)
    await swipeUnderFrenchLayout(kiosk)
    expect(await kiosk.evaluate('quickFindKey.defaultPrevented')).toBe(true)
    await enterPin()
    await waitForText(kiosk, 'Welcome, Test Person')
  })

  it('admits by card alone without a camera, and announces each outcome', async () => {
    const { kiosk, swipeCard } = await openKiosk({ mode: 'card-only' })
    await checkAccessibility(kiosk, 'kiosk-card-only')
    expect(await kiosk.getByRole('button', { name: 'Start' }).count()).toBe(0)
    await swipeCard('999999')
    await waitForText(kiosk.getByRole('alert'), 'Not admitted')
    await checkAccessibility(kiosk, 'kiosk-card-refused')
    await expect.poll(() => kiosk.evaluate('noteCount')).toBe(3)
    await swipeCard('999999')
    await swipeCard('1A2345')
    await waitForText(kiosk.getByRole('alert'), 'Welcome, Test Person')
    await expect
      .poll(() => kiosk.evaluate('spoken'))
      .toEqual([expect.stringMatching(/^local: Not admitted/), 'local: Come in.'])
  })

  it('falls back to card and PIN while its camera is broken, and ends that when it recovers', async () => {
    const { callApi, kiosk, door, person, swipeCard, enterPin } = await openKiosk({ cameraFallback: true })
    await kiosk.clock.install()
    await clickButton(kiosk, 'Start')
    await waitForText(kiosk.getByRole('alert'), 'Hold your card to the reader, and then enter your PIN')
    await clickButton(kiosk, 'Start again')
    await kiosk.getByRole('heading', { name: 'Hold your card to the reader' }).waitFor()
    await swipeCard('1A2345')
    await expect.poll(() => kiosk.evaluate('document.activeElement.textContent')).toBe('Type your PIN.')
    await checkAccessibility(kiosk, 'kiosk-pin')
    await enterPin()
    await waitForText(kiosk, `Welcome, ${person.name}`)
    await kiosk.evaluate(() => {
      const canvas = document.createElement('canvas')
      setInterval(() => canvas.getContext('2d').fillRect(0, 0, 9, 9), 100)
      navigator.mediaDevices.getUserMedia = async () => canvas.captureStream()
    })
    await kiosk.clock.fastForward(30_000)
    await kiosk.getByRole('heading', { name: 'Tap to enter' }).waitFor()
    expect((await callApi('GET', `/doors/${door.id}`)).failedCameras).toBe(0)
  })

  it('reports a broken camera, and still admits by card and PIN', async () => {
    const { site, page, navigate, callApi, kiosk, door, swipeCard, enterPin } = await openKiosk()
    // An unknown card is sent to the camera or to the PIN pad by its hash.
    let card = 1000
    while (!(await needsFace(site, { kind: 'kiosk', id: '', doorId: door.id }, String(card)))) card++
    for (let count = 0; count < 7; count++) {
      await Promise.all([kiosk.waitForResponse('**/kiosk/camera'), swipeCard(card)])
      await waitForText(kiosk, 'No camera was found')
    }
    await swipeCard('1A2345')
    await enterPin()
    await waitForText(kiosk, 'Welcome, Test Person')
    expect((await callApi('GET', '/audit?kind=kiosk.camera-failed')).items).toHaveLength(1)
    await navigate('')
    await waitForText(page, 'camera is not working')
  })

  it('accepts the same card again after the lock failed', async () => {
    const { callApi, kiosk, door, swipeCard, enterPin } = await openKiosk()
    const lock = { kind: 'shelly', url: `http://127.0.0.1:${await findFreePort()}` }
    await callApi('PATCH', `/doors/${door.id}`, { lock })
    await swipeCard('1A2345')
    await enterPin()
    await waitForText(kiosk, 'The lock did not answer')
    await Promise.all([kiosk.waitForResponse('**/kiosk/attempts'), swipeCard('1A2345')])
    await waitForText(kiosk, 'Type your PIN')
  })

  it('says that the door may be unlocked when the response to a PIN is lost', async () => {
    const { kiosk, swipeCard, enterPin } = await openKiosk()
    await kiosk.route('**/attempts/confirm', (route) => route.fetch().then(() => route.abort()))
    await swipeCard('1A2345')
    await enterPin()
    await waitForText(kiosk, 'The door may have been unlocked')
  })

  it('takes one wake lock, at the first user gesture', async () => {
    const { kiosk, swipeCard, enterPin } = await openKiosk()
    expect(await kiosk.evaluate('globalThis.wakeLockCount')).toBeUndefined()
    await swipeCard('1A2345')
    await enterPin()
    expect(await kiosk.evaluate('globalThis.wakeLockCount')).toBe(1)
  })

  it('shows a lockdown, and has a name', async () => {
    const { page, navigate, callApi, kiosk, door } = await openKiosk()
    await callApi('PUT', '/lockdown', { lockdown: true })
    await kiosk.reload()
    await waitForText(kiosk, 'This door is closed')
    await navigate(`doors/${door.id}`)
    await page.getByRole('button', { name: 'Rename the kiosk' }).click()
    await fillFields(page.getByRole('dialog'), { Name: 'Outer tablet' })
    await clickButton(page, 'Save the name')
    await page.getByRole('button', { name: 'Revoke the kiosk Outer tablet' }).waitFor()
  })
})
