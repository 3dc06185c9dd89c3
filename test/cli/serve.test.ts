import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { expect, it, onTestFinished } from 'vitest'
import { openSite } from '../../src/access-control/lifecycle/open.ts'
import { createTempDirectory } from '../support/files.ts'
import {
  ALWAYS_OPEN_WINDOWS,
  createBearerHeader,
  createClient,
  getCookieHeader,
  getSetupToken,
  PASSWORD,
} from '../support/server.ts'
import { CLI_PATH, runCli } from './run-cli.ts'

async function startServeCommand(cwd) {
  const child = spawn(process.execPath, [CLI_PATH, 'serve', '--port', '0', '--json'], { cwd })
  onTestFinished(() => void child.kill('SIGKILL'))
  const errors = child.stderr.toArray().then((chunks) => chunks.join(''))
  const exit = once(child, 'exit')
  const { value } = await createInterface(child.stdout)[Symbol.asyncIterator]().next()
  if (!value) throw new Error(await errors)
  const started = JSON.parse(value)
  const anonymousClient = createClient(started.url)
  return {
    ...started,
    anonymousClient,
    setUp: (link = started.setupUrl) =>
      anonymousClient('POST /api/setup', {
        token: getSetupToken(link),
        username: 'admin',
        password: PASSWORD,
      }),
    stop: async () => child.kill('SIGTERM') && { status: (await exit)[0], errors: await errors },
  }
}

it('prints a fresh set-up link at each start, until there is an administrator', async () => {
  const cwd = createTempDirectory({})
  const first = await startServeCommand(cwd)
  expect(await first.stop()).toEqual({ status: 0, errors: 'Stopping.\n' })
  const second = await startServeCommand(cwd)
  const clash = await runCli(cwd, `serve --port ${second.port}`)
  expect([clash.status, clash.stderr]).toEqual([1, expect.stringContaining('another program is using it')])
  expect((await second.setUp(first.setupUrl)).status).toBe(401)
  expect((await second.setUp()).status).toBe(201)
  expect((await second.setUp()).status).toBe(401)
  await second.stop()
  expect((await startServeCommand(cwd)).setupUrl).toBeNull()
})

it('runs a door from a roster, and is backed up, restored and checked', async () => {
  const cwd = createTempDirectory({})
  const server = await startServeCommand(cwd)
  const admin = createClient(server.url, getCookieHeader(await server.setUp()))
  const roster = 'reference,name,groups,card\n1,First Person,Staff,40012345\n'
  const csv = { 'content-type': 'text/csv' }
  const { digest } = (await admin('POST /api/people/import/preview', roster, csv)).body
  expect((await admin(`POST /api/people/import?digest=${digest}`, roster, csv)).body.applied).toBe(true)
  const [person] = (await admin('GET /api/people')).body.items
  await admin(`PUT /api/people/${person.id}/pin`, { pin: '730461' })
  const door = (await admin('POST /api/doors', { name: 'Lab' })).body
  await admin(`PUT /api/doors/${door.id}/rules`, {
    rules: [{ groupId: person.groups[0].id, windows: ALWAYS_OPEN_WINDOWS }],
  })
  const { code } = (await admin(`POST /api/doors/${door.id}/pairing`)).body
  const credential = createBearerHeader(
    (await server.anonymousClient('POST /api/kiosk/pair', { code })).body.credential,
  )
  async function attemptEntry({ url }) {
    const kiosk = createClient(url, credential)
    const { token } = (await kiosk('POST /api/kiosk/attempts', { card: '40012345' })).body
    return (await kiosk('POST /api/kiosk/attempts/confirm', { token, pin: '730461' })).body
  }
  expect(await attemptEntry(server)).toMatchObject({ state: 'granted', lock: 'simulated' })

  expect((await runCli(cwd, 'backup copy.db')).stdout).toMatch(/^Wrote copy.db: 1 person/)
  expect((await runCli(cwd, 'restore copy.db')).stderr).toContain('is running')
  const { password } = JSON.parse((await runCli(cwd, 'reset-password admin --json')).stdout)
  expect((await admin('GET /api/session')).status).toBe(401)
  expect((await server.anonymousClient('POST /api/session', { username: 'admin', password })).status).toBe(
    200,
  )
  expect(await server.stop()).toEqual({ status: 0, errors: 'Stopping.\n' })

  expect((await runCli(cwd, 'restore copy.db')).status).toBe(0)
  const restored = await startServeCommand(cwd)
  expect((await attemptEntry(restored)).state).toBe('granted')
  expect(JSON.parse((await runCli(cwd, 'audit verify --json')).stdout).intact).toBe(true)
  await restored.stop()

  const site = await openSite({ data: join(cwd, 'facespace-data') })
  await site.write((trx) => trx.updateTable('audit').set({ reason: 'edited' }).where('seq', '=', 2).execute())
  await site.close()
  expect(await runCli(cwd, 'audit verify')).toMatchObject({
    status: 1,
    stdout: expect.stringContaining('Event 2'),
  })
})

it.each([
  ['serve --host 0.0.0.0', 2, 'unencrypted'],
  ['serve --tls-cert a.pem', 2, 'both'],
  ['serve --tls-cert a.pem --tls-key b.pem', 1, 'a.pem'],
  ['backup copy.db', 1, 'There is no site'],
  ['audit verify', 1, 'There is no site'],
  ['reset-password admin', 1, 'There is no site'],
  ['reset-totp admin', 1, 'There is no site'],
])('rejects "%s", and creates nothing', async (commandLine, status, message) => {
  const cwd = createTempDirectory({})
  expect(await runCli(cwd, commandLine)).toMatchObject({ status, stderr: expect.stringContaining(message) })
  expect(existsSync(join(cwd, 'facespace-data'))).toBe(false)
})
