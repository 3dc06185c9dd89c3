/**
 * End-to-end scenario of one site, with real Chromium, server and MQTT broker. The tests run in order and
 * share state.
 */
import type { Page } from 'playwright-core'
import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, it } from 'vitest'
import {
  END_TO_END_TIMEOUT_MS,
  type EndToEndFixture,
  noEndToEnd,
  startEndToEndFixture,
  waitForCameraState,
} from '../support/end-to-end.ts'
import { checkAccessibility, clickButton, fillFields, submitDialog, waitForText } from '../support/pages.ts'
import { createEnrollmentUploads, getPortraitPath } from '../support/portraits.ts'
import { PASSWORD } from '../support/server.ts'
import { simulateUser } from '../support/simulated-user.ts'

const ENROLLED_PERSON = { name: 'Person <b>One</b>', card: '04A1B2C3D4E5', pin: '246810' }
const DECLINING_PERSON = { name: 'Person Two', card: '04F6E7D8C9B0', pin: '135792' }

describe.skipIf(noEndToEnd)('the entry system', { timeout: 300_000 }, () => {
  let fixture: EndToEndFixture, admin: Page, kiosk: Page, invitee: Page, doorPage: string, personPage: string
  let hasFailed = false

  beforeAll(async () => {
    // A Monday, shortly before office hours end.
    fixture = await startEndToEndFixture('2026-01-05T17:50Z')
    ;({ admin, kiosk, invitee } = fixture)
  })
  afterAll(() => fixture?.close())
  beforeEach(({ skip, onTestFailed }) => {
    skip(hasFailed, 'an earlier step failed')
    onTestFailed(async () => {
      hasFailed = true
      for (const page of [admin, invitee, kiosk]) console.error(page.url(), await page.innerText('body'))
    })
  })
  afterEach(() => expect(fixture.errors).toEqual([]))

  const openSection = (name: string) =>
    admin.getByRole('navigation').getByRole('link', { name }).first().click()
  const swipeCard = (card: string) => kiosk.keyboard.type(`${card}\n`)

  /** Fast-forwards the kiosk's timers past a result screen and one poll, instead of waiting in real time. */
  async function fastForwardToText(expected: string) {
    await kiosk.clock.fastForward(6000)
    await waitForText(kiosk, expected)
  }

  async function typePin(pin: string) {
    for (const key of [...pin, 'Enter']) await clickButton(kiosk, key)
  }

  /** Fetches the latest audit event of `kind` with the administrator's session. */
  async function getLatestEvent(kind: string) {
    const page = await admin.evaluate((url) => fetch(url).then((x) => x.json()), `/api/audit?kind=${kind}`)
    return page.items[0]
  }

  async function addPerson({ name, card, pin }: typeof ENROLLED_PERSON) {
    await openSection('People')
    await submitDialog(admin, 'Add a person', 'Add', { Name: name, Staff: true })
    await submitDialog(admin, 'Set a card', 'Save the card', { 'Card number': card })
    await submitDialog(admin, 'Set a PIN', 'Save the PIN', { PIN: pin, 'Type it again': pin })
  }

  async function openInvitation() {
    await clickButton(admin, 'Invite by link')
    await invitee.goto(await admin.getByLabel('Invitation link').inputValue())
    await waitForText(invitee, 'Please read this first')
  }

  async function expectRefusal(reason: string, unlockCount: number) {
    await waitForText(kiosk, 'Not admitted')
    await checkAccessibility(kiosk, `kiosk-${reason}`)
    expect(await getLatestEvent('entry.decided')).toMatchObject({ outcome: 'refused', reason })
    expect(fixture.unlocks).toHaveLength(unlockCount)
  }

  it('is set up from its one-time link, with a door that has office hours', async () => {
    await admin.goto(fixture.server.setupUrl!)
    await fillFields(admin, {
      'Name of the site': 'School of Computing',
      'User name': 'admin',
      Password: PASSWORD,
      'Type it again': PASSWORD,
    })
    await admin.keyboard.press('Enter')
    await openSection('People')
    await openSection('Groups')
    await submitDialog(admin, 'Add a group', 'Add', { Name: 'Staff' })
    await openSection('Doors')
    await submitDialog(admin, 'Add a door', 'Add', { Name: 'Robotics lab' })
    await clickButton(admin, 'Add a rule')
    await admin.getByRole('dialog').getByLabel('Group').selectOption({ label: 'Staff' })
    await clickButton(admin, 'Save the rule')
    await waitForText(admin, 'Needs a kiosk')
    doorPage = admin.url()
    expect(await getLatestEvent('door')).toMatchObject({ actorName: 'admin', doorName: 'Robotics lab' })
  })

  it('lets an invitee decline, with no camera', async () => {
    await addPerson(DECLINING_PERSON)
    await openInvitation()
    await clickButton(invitee, 'No, thank you')
    await waitForText(invitee, 'a card and a PIN, with no camera')
    await checkAccessibility(invitee, 'enrol-declined')
    await waitForCameraState(invitee, 'unused')
    expect(await getLatestEvent('invitation')).toMatchObject({
      kind: 'invitation.declined',
      personName: DECLINING_PERSON.name,
    })
  })

  it('enrolls a consenting invitee from guided poses, after an operator approves', async () => {
    await addPerson(ENROLLED_PERSON)
    personPage = admin.url()
    await openInvitation()
    await waitForText(invitee, `Hello, ${ENROLLED_PERSON.name}`)
    await checkAccessibility(invitee, 'enrol-consent')
    await clickButton(invitee, 'I agree')
    await checkAccessibility(invitee, 'enrol-start')
    await waitForCameraState(invitee, 'unused')
    await clickButton(invitee, 'Start the camera')
    await waitForText(invitee, 'a little to your left')
    await checkAccessibility(invitee, 'enrol-pose')
    await invitee.getByLabel('Remove photo 4').waitFor({ timeout: 3 * END_TO_END_TIMEOUT_MS })
    await waitForCameraState(invitee, 'off')
    await checkAccessibility(invitee, 'enrol-review')
    await invitee.locator('.capture:focus', { hasText: 'Use these photos' }).waitFor()
    await clickButton(invitee, 'Use these photos')
    await waitForText(invitee, 'An operator will now approve')
    await checkAccessibility(invitee, 'enrol-sent')
    await invitee.reload()
    await waitForText(invitee, 'An operator will now approve')
    await invitee.goto(`${invitee.url()}x`)
    await waitForText(invitee, 'This link does not work')
    await checkAccessibility(invitee, 'enrol-spent')
    await openSection('People')
    await submitDialog(admin, `Approve ${ENROLLED_PERSON.name}`, 'Approve')
    await admin.goto(personPage)
    await waitForText(admin, 'Their face is enrolled')
  })

  it('enrolls from uploaded photos, and identifies an invalid one', async () => {
    await addPerson({ name: 'Person Three', card: '04AABBCCDDEE', pin: '864209' })
    await clickButton(admin, 'Enrol here')
    await fillFields(admin, { 'Person Three has read this and agrees': true })
    await clickButton(admin, 'Record consent')
    const upload = admin.getByLabel('Or upload photos')
    await upload.setInputFiles({
      name: 'notes.jpg',
      mimeType: 'image/jpeg',
      buffer: Buffer.from('not a picture'),
    })
    await clickButton(admin, 'Use these photos')
    await expect(admin.getByRole('alert').textContent()).resolves.toMatch(/^Photo 1: /)
    await checkAccessibility(admin, 'desk-bad-photo')
    await clickButton(admin, 'Remove photo 1')
    await upload.setInputFiles(await createEnrollmentUploads(getPortraitPath('001')))
    await clickButton(admin, 'Use these photos')
    await waitForText(admin, 'Their face is enrolled')
  })

  it('pairs a kiosk by its link, and keeps only the credential across a reload', async () => {
    await kiosk.goto(`${fixture.server.url}/kiosk/`)
    await fillFields(kiosk, { 'Pairing code': 'AAAA-AAAA-AAAA' })
    await clickButton(kiosk, 'Pair')
    await waitForText(kiosk, 'This code is wrong')
    await checkAccessibility(kiosk, 'kiosk-pairing')
    await admin.goto(doorPage)
    await clickButton(admin, 'Pair a kiosk')
    await kiosk.goto(await admin.getByLabel('Pairing link').inputValue())
    await waitForText(kiosk, 'Robotics lab')
    await kiosk.reload()
    await waitForText(kiosk, 'Simulated lock: locked')
    await checkAccessibility(kiosk, 'kiosk-idle')
    expect(kiosk.url()).toBe(`${fixture.server.url}/kiosk/`)
    expect(await kiosk.evaluate('localStorage.length + sessionStorage.length')).toBe(1)
  })

  it('admits by card and PIN with no camera, labels the simulated lock, and returns to idle', async () => {
    await swipeCard(DECLINING_PERSON.card)
    await waitForText(kiosk, 'Type your PIN')
    // With 150 ms between keys, the digits are treated as a PIN rather than a card number.
    await kiosk.keyboard.type(`${DECLINING_PERSON.pin}\n`, { delay: 150 })
    await waitForText(kiosk, 'No real door was unlocked')
    await checkAccessibility(kiosk, 'kiosk-simulated')
    await fastForwardToText('Tap to enter')
    await waitForCameraState(kiosk, 'unused')
    expect(await kiosk.content()).not.toContain(DECLINING_PERSON.name)
    expect(await getLatestEvent('lock.answered')).toMatchObject({
      outcome: 'simulated',
      personName: DECLINING_PERSON.name,
    })
  })

  it('admits the enrolled person, and the unlock reaches Mosquitto and the log', async () => {
    await admin.getByLabel('Kind of lock').selectOption('mqtt')
    await fillFields(admin, { Address: fixture.broker.url })
    await clickButton(admin, 'Save the lock')
    await waitForText(admin, 'Saved.')
    await simulateUser(kiosk, 'woman')
    await kiosk.mouse.click(100, 200)
    await waitForText(kiosk, 'Show your card, or type your PIN')
    await waitForCameraState(kiosk, 'off')
    await checkAccessibility(kiosk, 'kiosk-confirm')
    expect(fixture.unlocks).toEqual([])
    await typePin(ENROLLED_PERSON.pin)
    await waitForText(kiosk, `Welcome, ${ENROLLED_PERSON.name}`)
    await checkAccessibility(kiosk, 'kiosk-granted')

    const { outcome, personName, attemptId, doorId } = await getLatestEvent('entry.decided')
    expect({ outcome, personName }).toEqual({ outcome: 'granted', personName: ENROLLED_PERSON.name })
    await expect
      .poll(() => fixture.unlocks, { timeout: END_TO_END_TIMEOUT_MS })
      .toMatchObject([{ retain: false, qos: 0 }])
    expect(JSON.parse(fixture.unlocks[0].payload)).toMatchObject({ id: attemptId, doorId })
    expect(await getLatestEvent('lock.answered')).toMatchObject({ outcome: 'sent', attemptId })
    await openSection('Log')
    await admin
      .getByRole('row')
      .filter({ hasText: ENROLLED_PERSON.name })
      .filter({ hasText: /admitted|granted/i })
      .waitFor()
  })

  it('refuses an impostor who presents a borrowed card before or after the face check', async () => {
    await simulateUser(kiosk, 'webcam')
    await fastForwardToText('Tap to enter')
    await clickButton(kiosk, 'Start')
    await waitForText(kiosk, 'Show your card')
    await swipeCard(ENROLLED_PERSON.card)
    await expectRefusal('wrong-face', 1)
    await fastForwardToText('Tap to enter')
    await swipeCard(ENROLLED_PERSON.card)
    await expectRefusal('wrong-face', 1)
  })

  it('refuses the enrolled person out of hours, and admits her once the rule allows', async () => {
    fixture.site.setTime('2026-01-05T18:01Z')
    await simulateUser(kiosk, 'woman')
    await fastForwardToText('Tap to enter')
    await swipeCard(ENROLLED_PERSON.card)
    await expectRefusal('out-of-hours', 1)
    await admin.goto(doorPage)
    await clickButton(admin, 'Edit the rule for Staff')
    await submitDialog(admin, 'Any time', 'Save the rule')
    await fastForwardToText('Tap to enter')
    await clickButton(kiosk, 'Start')
    await waitForText(kiosk, 'Show your card')
    await swipeCard(ENROLLED_PERSON.card)
    await waitForText(kiosk, 'Welcome')
    await expect.poll(() => fixture.unlocks, { timeout: END_TO_END_TIMEOUT_MS }).toHaveLength(2)
  })

  it('no longer recognizes the face after consent is withdrawn', async () => {
    await admin.goto(personPage)
    await submitDialog(admin, 'Withdraw consent', 'Withdraw and erase')
    await fastForwardToText('Tap to enter')
    await clickButton(kiosk, 'Start')
    await waitForText(kiosk, 'Show your card')
    await swipeCard(ENROLLED_PERSON.card)
    await expectRefusal('not-enrolled', 2)
  })

  it('reports a lock that does not respond', async () => {
    await fixture.broker.stop()
    await swipeCard(DECLINING_PERSON.card)
    await typePin(DECLINING_PERSON.pin)
    await waitForText(kiosk, 'The lock did not answer')
    await checkAccessibility(kiosk, 'kiosk-lock-failed')
    expect(await getLatestEvent('lock.answered')).toMatchObject({ outcome: 'failed' })
    expect(fixture.errors.splice(0)).toEqual([expect.stringContaining('A lock did not answer')])
  })

  it('runs the camera only during an attempt, and explains a blocked camera', async () => {
    await kiosk.reload()
    await waitForText(kiosk, 'Tap to enter')
    await waitForCameraState(kiosk, 'unused')
    // The intercepted frame request never completes, so the challenge cannot end by itself.
    await kiosk.route('**/attempts/frame', () => {}, { times: 1 })
    await clickButton(kiosk, 'Start')
    await waitForText(kiosk, 'Look at the camera')
    await waitForCameraState(kiosk, 'on')
    await checkAccessibility(kiosk, 'kiosk-challenge')
    await clickButton(kiosk, 'Cancel')
    await waitForCameraState(kiosk, 'off')
    await kiosk.evaluate(() => {
      navigator.mediaDevices.getUserMedia = () => Promise.reject(new DOMException('', 'NotAllowedError'))
    })
    await clickButton(kiosk, 'Start')
    await waitForText(kiosk, 'The camera is blocked')
    await checkAccessibility(kiosk, 'kiosk-no-camera')
  })

  it('counts down the lockout after repeated failures', async () => {
    fixture.site.advance(5 * 60_000)
    for (let failures = 0; failures < 5; failures++) {
      await swipeCard(DECLINING_PERSON.card)
      await typePin('0000')
      await waitForText(kiosk, 'Not admitted')
    }
    await swipeCard(DECLINING_PERSON.card)
    await expect(kiosk.getByRole('timer').textContent()).resolves.toMatch(/^0:[23]\d$/)
    await checkAccessibility(kiosk, 'kiosk-wait')
  })

  it('recovers from a server outage', async () => {
    await kiosk.reload()
    await admin.goto('about:blank')
    await fixture.server.close()
    await fastForwardToText('The server is not answering')
    await checkAccessibility(kiosk, 'kiosk-offline')
    await fixture.restartServer()
    await fastForwardToText('Tap to enter')
  })

  it('drops a revoked credential', async () => {
    await admin.goto(doorPage)
    await admin.getByRole('button', { name: 'Revoke the kiosk' }).click()
    await clickButton(admin.getByRole('dialog'), 'Revoke')
    await fastForwardToText('This kiosk was revoked')
    await checkAccessibility(kiosk, 'kiosk-revoked')
    expect(await kiosk.evaluate('localStorage.length')).toBe(0)
  })
})
