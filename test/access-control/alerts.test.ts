import { expect, it } from 'vitest'
import { setAlarm } from '../../src/access-control/alarms/alarms.ts'
import { acknowledgeAlarm, listAlarms } from '../../src/access-control/alarms/open-alarms.ts'
import {
  addAlertDestination,
  listAlertDestinations,
  testAlertDestination,
} from '../../src/access-control/alerts/destinations.ts'
import { AlertDispatcher } from '../../src/access-control/alerts/dispatcher.ts'
import { deliverMail, setMailSettings } from '../../src/access-control/index.ts'
import { deletePerson } from '../../src/access-control/people/index.ts'
import { setLockdown } from '../../src/access-control/policy/index.ts'
import { createCardDoor, listEvents, startHttpMock, verifyWebhook } from '../support/devices.ts'
import { administrator, createTestSite, operator } from '../support/site.ts'
import { startMailServer } from '../support/smtp.ts'

async function createFixture(settings = {}) {
  // The verifier compares a signature's time with the real clock.
  const site = await createTestSite({ now: Date.now() })
  const { door, person } = await createCardDoor(site)
  const receiver = { status: 204 }
  const { url, requests } = await startHttpMock(() => receiver.status)
  const destination = await addAlertDestination(site, administrator, {
    kind: 'webhook',
    url: `${url}/token`,
    ...settings,
  })
  const dispatchers = [1, 2].map(
    () => new AlertDispatcher(site, (error) => expect.unreachable(String(error))),
  )
  const raise = (kind = 'held-open', subject = 'contact') =>
    site.write(async (trx) => {
      for (const isActive of [true, false])
        await setAlarm(
          site,
          trx,
          { kind, subject, doorId: door.id, personId: person.id, detail: 'Why.' },
          isActive,
        )
    })
  /** Advances the clock, runs two servers' dispatchers, and returns the new requests. */
  async function step(milliseconds = 0) {
    site.advance(milliseconds)
    await Promise.all(dispatchers.map((dispatcher) => dispatcher.flush()))
    return requests.splice(0)
  }
  const countAlarms = async (milliseconds) =>
    (await step(milliseconds)).map(({ body }) => JSON.parse(body).data.alarmCount)
  return { site, door, person, receiver, destination, raise, step, countAlarms }
}

it('signs one webhook for an alarm, without names, and keeps its secret and path out of the log', async () => {
  const { site, door, person, destination, raise, step } = await createFixture()
  await raise()
  const [request, ...others] = await step()
  expect(others).toEqual([])
  expect(verifyWebhook(destination.secret, request)).toMatchObject({
    type: 'alarms.raised',
    data: {
      alarmCount: 1,
      alarms: [{ kind: 'held-open', title: 'Door held open', door: { id: door.id, name: 'Lab' } }],
    },
  })
  expect(request.body).not.toMatch(new RegExp(`Ann|${person.id}`))
  expect(await step(3_600_000)).toEqual([])
  expect(JSON.stringify(await listAlertDestinations(site, administrator))).not.toContain('whsec_')
  expect(JSON.stringify(await site.db.selectFrom('audit').selectAll().execute())).not.toMatch(/whsec_|token/)
})

it('retries with the same id, follows no redirect, and drops the name of someone erased meanwhile', async () => {
  const { site, person, receiver, raise, step } = await createFixture({ includeNames: true })
  receiver.status = 307
  await raise()
  const [first, ...redirected] = await step()
  expect([redirected, await step(4999)]).toEqual([[], []])
  expect(JSON.parse(first.body).data.alarms[0].person.name).toBe('Ann')
  expect((await listAlertDestinations(site, administrator)).items[0]).toMatchObject({
    pendingCount: 1,
    lastError: 'The receiver responded with HTTP 307.',
  })
  await deletePerson(site, administrator, person.id)
  receiver.status = 200
  const [second] = await step(1)
  expect(second.headers['webhook-id']).toBe(first.headers['webhook-id'])
  expect(second.body).not.toContain('Ann')
  expect((await listAlertDestinations(site, administrator)).items[0]).toMatchObject({
    pendingCount: 0,
    lastError: null,
  })
})

it('gives up after ten attempts, and logs that', async () => {
  const { site, receiver, raise, step } = await createFixture()
  receiver.status = 500
  await raise()
  let requestCount = 0
  for (let round = 0; round < 12; round++) requestCount += (await step(43_200_000)).length
  expect([requestCount, await listEvents(site, /^alert\./)]).toEqual([10, ['alert.undelivered']])
})

it('batches the repeats of an unacknowledged alarm, without delaying another alarm', async () => {
  const { site, raise, countAlarms } = await createFixture()
  await raise()
  expect(await countAlarms()).toEqual([1])
  for (let repeat = 0; repeat < 60; repeat++) await raise()
  await raise('forced-open')
  expect([await countAlarms(), await countAlarms(299_999), await countAlarms(1)]).toEqual([[1], [], [60]])
  for (const { id } of (await listAlarms(site, operator)).items) await acknowledgeAlarm(site, operator, id)
  await raise()
  expect(await countAlarms()).toEqual([1])
})

it('sends at most one message a minute after a burst of twenty, and loses no alarm', async () => {
  const { raise, countAlarms } = await createFixture()
  const counts = []
  for (let index = 0; index < 25; index++) {
    await raise('forced-open', `contact ${index}`)
    counts.push(...(await countAlarms(1000)))
  }
  expect([counts, await countAlarms(60_000)]).toEqual([Array(20).fill(1), [5]])
})

it('e-mails the chosen kinds through the outbox, and says when there is no mail server', async () => {
  const { site, raise, step } = await createFixture({ alarmKinds: ['disk-low'] })
  const { id } = await addAlertDestination(site, administrator, {
    kind: 'email',
    to: 'desk@example.org',
    alarmKinds: ['held-open', 'lockdown'],
  })
  expect((await testAlertDestination(site, administrator, id)).error).toMatch(/No mail server/)
  await using mail = await startMailServer()
  await setMailSettings(site, administrator, mail.settings)
  await raise()
  await raise('forced-open')
  await setLockdown(site, operator, { lockdown: true })
  expect(await step()).toEqual([])
  await deliverMail(site)
  expect(mail.messages).toMatchObject([
    { recipients: ['desk@example.org'], subject: expect.stringMatching(/^\[facespace\] .*, and 1 more$/) },
  ])
  expect(mail.messages[0].text).toMatch(/Door held open: Lab/)
  expect(mail.messages[0].text).toMatch(/Lockdown/)
  expect(mail.messages[0].text).not.toMatch(/Ann|forced/)
})

it('refuses to send names over plain HTTP', async () => {
  const input = { kind: 'webhook', url: 'http://alerts.example/', includeNames: true }
  await expect(addAlertDestination(await createTestSite(), administrator, input)).rejects.toThrow(
    'unencrypted',
  )
})
