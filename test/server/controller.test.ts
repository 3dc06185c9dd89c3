import { expect, it, onTestFinished } from 'vitest'
import { startController } from '../../src/server/index.ts'
import { startPartitionProxy } from '../support/partition-proxy.ts'
import { createSystemClocks, createTemporaryDirectory } from '../support/replica.ts'
import { createBearerHeader, createClient, startTestServer } from '../support/server.ts'

const [CARD, PIN] = ['0012345678', '830571']
const POLL_OPTIONS = { timeout: 30_000 }

it('pairs once, serves its kiosks through a partition, and erases its snapshot when expired or revoked', async () => {
  const server = await startTestServer()
  const { admin, site } = server
  const group = (await admin('POST /api/groups', { name: 'Staff' })).body
  const person = (await admin('POST /api/people', { name: 'Test Person', groupIds: [group.id] })).body
  await admin(`PUT /api/people/${person.id}/card`, { card: CARD })
  await admin(`PUT /api/people/${person.id}/pin`, { pin: PIN })
  const [door, otherDoor] = [await server.addDoor('Front', group.id), await server.addDoor('Back', group.id)]
  const { id } = (
    await admin('POST /api/controllers', { name: 'Lobby', doorIds: [door.id], snapshotSeconds: 60 })
  ).body
  const path = `/api/controllers/${id}`
  const getStatus = async () => (await admin('GET /api/controllers')).body.items[0].status
  expect(
    (await admin('POST /api/controllers', { name: 'Second', doorIds: [door.id] })).body.message,
  ).toContain('is served by the controller "Lobby"')
  expect(await getStatus()).toBe('unpaired')

  await using proxy = await startPartitionProxy(() => server.url)
  const messages = []
  const options = {
    server: proxy.url,
    data: createTemporaryDirectory(),
    port: 0,
    clocks: createSystemClocks(site.clock),
    onStatusChange: (message) => messages.push(message),
  }
  const waitForMessage = (text) => expect.poll(() => messages.at(-1), POLL_OPTIONS).toContain(text)
  await expect(startController(options)).rejects.toThrow('give it with --code')
  await expect(startController({ ...options, server: 'http://doors.invalid' })).rejects.toThrow('unencrypted')
  await expect(startController({ ...options, code: 'AAAA-AAAA-AAAA' })).rejects.toThrow(
    'wrong, used or expired',
  )
  const { code } = (await admin(`POST ${path}/pairing`)).body
  let controller = await startController({ ...options, code })
  onTestFinished(() => controller.close())
  await expect(startController(options)).rejects.toThrow('already running')
  await expect(startController({ ...options, data: createTemporaryDirectory(), code })).rejects.toThrow(
    'wrong, used or expired',
  )

  const anyone = createClient(controller.url)
  const createKioskCode = async (doorId) => (await admin(`POST /api/doors/${doorId}/pairing`)).body
  const kioskCode = await createKioskCode(door.id)
  expect((await server.anyone('POST /api/kiosk/pair', kioskCode)).body.message).toContain(
    'served by the controller "Lobby"',
  )
  expect((await door.kiosk('GET /api/kiosk')).status).toBe(409)
  expect((await anyone('POST /api/kiosk/pair', await createKioskCode(otherDoor.id))).body.message).toContain(
    'served by the server',
  )
  const { credential } = (await anyone('POST /api/kiosk/pair', kioskCode)).body
  expect((await anyone('POST /api/setup', {})).status).toBe(404)
  expect((await anyone('GET /api/people')).status).toBe(404)
  expect((await anyone('GET /admin/', undefined, { accept: 'text/html' })).headers.location).toBe('/kiosk/')
  async function enter() {
    const kiosk = createClient(controller.url, createBearerHeader(credential))
    const { token, ...step } = (await kiosk('POST /api/kiosk/attempts', { card: CARD })).body
    return (token ? (await kiosk('POST /api/kiosk/attempts/confirm', { token, pin: PIN })).body : step)
      .message
  }
  expect(await enter()).toBe('Come in.')
  expect((await admin(`POST /api/doors/${door.id}/lock/test`)).body.outcome).toBe('simulated')

  proxy.setPartition('reset')
  await waitForMessage('The doors work offline until')
  await admin(`PATCH /api/people/${person.id}`, { suspended: true })
  site.advance(20_000)
  expect(await enter()).toBe('Come in.')
  expect(await getStatus()).toBe('offline')
  expect((await admin(`GET ${path}/missed-changes`)).body.items).toMatchObject([
    { personName: 'Test Person' },
  ])
  expect((await admin(`POST /api/doors/${door.id}/lock/test`)).body.message).toContain('is not connected')
  site.advance(40_000)
  await waitForMessage('the doors deny everyone')
  expect([await enter(), await getStatus()]).toEqual(['This door is out of service.', 'expired'])

  proxy.setPartition(undefined)
  await expect.poll(async () => (await admin(`GET ${path}/missed-changes`)).body.total, POLL_OPTIONS).toBe(0)
  expect([await enter(), await getStatus()]).toEqual(['You cannot enter here at this time.', 'connected'])

  await admin(`PATCH /api/people/${person.id}`, { suspended: false })
  await admin(`DELETE ${path}/pairing`)
  await waitForMessage('revoked')
  expect([await enter(), await getStatus()]).toEqual(['This door is out of service.', 'revoked'])
  await controller.close()
  controller = await startController({ ...options, code: (await admin(`POST ${path}/pairing`)).body.code })
  expect(await enter()).toBe('Come in.')
  await controller.close()

  const { items } = (await admin('GET /api/audit?kind=entry.decided&after=0')).body
  expect(items.map(({ reason }) => reason)).toEqual([
    'card-and-pin',
    'card-and-pin',
    'snapshot-expired',
    'suspended',
    'snapshot-expired',
    'card-and-pin',
  ])
  await admin(`DELETE ${path}`)
  expect((await door.kiosk('GET /api/kiosk')).status).toBe(200)
  expect(server.log).toEqual([])
})
