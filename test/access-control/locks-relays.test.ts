import { createHash, randomBytes, randomUUID } from 'node:crypto'
import { once } from 'node:events'
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http'
import type { AddressInfo } from 'node:net'
import { afterAll, describe, expect, it, vi } from 'vitest'
import { lockConfigSchema, LockController } from '../../src/access-control/devices/locks/index.ts'

type MockDevice = (url: URL, request: IncomingMessage, response: ServerResponse) => unknown
const password = 'p&ss #wörd+%'

// The tests mostly wait for timers, so they run concurrently and are cleaned up together.
const resources = new AsyncDisposableStack()
afterAll(() => resources.disposeAsync())

/**
 * Serves `device`. Its return value is sent as JSON; if that is undefined, `device` writes the response
 * itself.
 */
async function startRelay({ host = '127.0.0.1', ...settings }, device: MockDevice, clock = Date.now) {
  const requests: string[] = []
  const server = createServer((request, response) => {
    requests.push(`${request.method} ${request.url}`)
    const body = device(new URL(request.url!, 'http://127.0.0.1'), request, response)
    if (body !== undefined) response.end(JSON.stringify(body))
  }).listen(0, '127.0.0.1')
  await once(server, 'listening')
  const url = `http://${host}:${(server.address() as AddressInfo).port}`
  const config = lockConfigSchema.parse({ url, password, ...settings })
  const locks = new LockController(clock)
  resources.defer(() => locks.close().then(() => void server.close()))
  const unlock = (seconds = 5, lifetime = 10_000) =>
    locks.unlock({ id: randomUUID(), doorId: 'lab', config, seconds, expiresAt: clock() + lifetime })
  return { requests, unlock, locks, config, test: () => locks.test(config) }
}

/** Verifies a request's Digest authorization according to RFC 7616. */
function verifyDigest(
  { method, url, headers }: IncomingMessage,
  algorithm: string,
  user: string,
  realm: string,
) {
  const hash = (...parts: unknown[]) => createHash(algorithm).update(parts.join(':')).digest('hex')
  const fields = [...(headers.authorization ?? '').matchAll(/(\w+)=(?:"([^"]*)"|([^,]*))/g)]
  const { nonce, nc, cnonce, response } = Object.fromEntries(
    fields.map(([, name, quoted, bare]) => [name, quoted ?? bare]),
  )
  const isValid = response === hash(hash(user, realm, password), nonce, nc, cnonce, 'auth', hash(method, url))
  return { right: isValid, nonce, count: Number.parseInt(nc, 16) }
}

/**
 * Emulates firmware 2.0: nonces are padded base64, nonce counts start at 1, and at most `slots` nonces exist.
 */
function createMockShelly(
  switched: string[],
  { usesPerNonce = 30_000, slots = 32, ...config } = {},
): MockDevice {
  const counts = new Map<string, number>()
  return (url, request, response) => {
    const { right: isValid, nonce, count } = verifyDigest(request, 'sha256', 'admin', 'shellyplus1-0')
    if (!isValid || count !== counts.get(nonce)! + 1 || count > usesPerNonce) {
      if (counts.size >= slots) return void response.writeHead(429).end()
      const newNonce = randomBytes(16).toString('base64')
      counts.set(newNonce, 0)
      const challenge = `Digest qop="auth", realm="shellyplus1-0", nonce="${newNonce}", algorithm=SHA-256`
      return void response.writeHead(401, { 'WWW-Authenticate': challenge }).end()
    }
    counts.set(nonce, count)
    if (url.pathname === '/rpc/Switch.GetConfig') return { initial_state: 'off', auto_on: false, ...config }
    switched.push(request.url!)
    return { was_on: false }
  }
}

function createMockTasmota(
  commands: string[],
  { powerOnState = 0, timers = true, on = 'ON', says = on } = {},
): MockDevice {
  return ({ searchParams: query }, { headers, socket }) => {
    if (headers.referer?.indexOf(socket.localAddress!) !== 'http://'.length) return void socket.destroy()
    if (query.get('user') !== 'admin' || query.get('password') !== password)
      return { WARNING: 'Need user=<username>&password=<password>' }
    commands.push(query.get('cmnd')!)
    const [name, value] = query.get('cmnd')!.split(' ') as [string, string]
    if (name === 'PowerOnState') return { PowerOnState: powerOnState }
    if (name === 'StateText2') return { StateText2: on }
    if (name.startsWith('PulseTime')) return { [name]: { Set: timers ? Number(value) : 0, Remaining: 0 } }
    return { [name === 'Power1' ? 'POWER' : name.toUpperCase()]: says }
  }
}

/** The firmware is built for one scheme: Basic by default before 2027.1, and Digest since. */
function createMockEspHome(scheme = 'Digest'): MockDevice {
  return (_, request, response) => {
    const { method, headers } = request
    const [isValid, details] =
      scheme === 'Basic'
        ? [headers.authorization === `Basic ${Buffer.from(`door:${password}`).toString('base64')}`, '']
        : [
            verifyDigest(request, 'md5', 'door', 'Login Required').right,
            ', qop="auth", nonce="0f", opaque="1e"',
          ]
    if (!isValid)
      return void response
        .writeHead(401, { 'WWW-Authenticate': `${scheme} realm="Login Required"${details}` })
        .end()
    if (method === 'GET') return { id: 'lock-lab', state: 'LOCKED', value: 1 }
    response.writeHead(headers['content-length'] ? 200 : 411).end()
    return undefined
  }
}

describe.concurrent('a Shelly', () => {
  it.each([9, 1])('is switched once, with its own timer, when a nonce has %i uses', async (usesPerNonce) => {
    const switched: string[] = []
    const { unlock } = await startRelay(
      { kind: 'shelly', channel: 1 },
      createMockShelly(switched, { usesPerNonce }),
    )
    expect((await unlock()).outcome).toBe('confirmed')
    expect(switched).toEqual(['/rpc/Switch.Set?id=1&on=true&toggle_after=5'])
  })

  it('unlocks more often than it has nonces', async () => {
    const switched: string[] = []
    const { unlock, requests } = await startRelay({ kind: 'shelly' }, createMockShelly(switched))
    for (let i = 0; i < 40; i++) await unlock()
    expect([switched.length, requests.length]).toEqual([40, 81])
  })

  it('is retried after a 429, but only if enough time remains', async () => {
    const switched: string[] = []
    const [full, free] = [createMockShelly(switched, { slots: 0 }), createMockShelly(switched)]
    const { unlock, requests } = await startRelay({ kind: 'shelly' }, (...call) =>
      (requests.length > 2 ? free : full)(...call),
    )
    expect((await unlock(5, 2000)).detail).toMatch(/turning callers away.*No unlock was sent/)
    expect((await unlock(5, 60_000)).outcome).toBe('confirmed')
    expect(switched).toHaveLength(1)
  })

  it.each([
    [{ initial_state: 'restore_last' }, /power cut/],
    [{ initial_state: 'match_input' }, /power cut/],
    [{ auto_on: true }, /by itself/],
  ])('stays off if it could turn on by itself: %j', async (config, reason) => {
    const switched: string[] = []
    const { unlock } = await startRelay({ kind: 'shelly' }, createMockShelly(switched, config))
    expect((await unlock()).detail).toMatch(reason)
    expect(switched).toEqual([])
  })

  it('is never sent the plaintext password', async () => {
    const { unlock } = await startRelay({ kind: 'shelly' }, (_, { headers }, response) =>
      headers.authorization
        ? { initial_state: 'off', was_on: false }
        : void response.writeHead(401, { 'WWW-Authenticate': 'Basic realm="x"' }).end(),
    )
    expect((await unlock()).detail).toMatch(/refused the password/)
  })
})

describe.concurrent('a Tasmota relay', () => {
  it.each([
    [1, 5, 50],
    [2, 11, 110],
    [1, 12, 112],
  ])('number %i is given its %i s timer before it is switched', async (number, seconds, pulse) => {
    const commands: string[] = []
    const { unlock } = await startRelay({ kind: 'tasmota', relay: number }, createMockTasmota(commands))
    expect((await unlock(seconds)).outcome).toBe('confirmed')
    expect(commands).toEqual(['PowerOnState', `PulseTime${number} ${pulse}`, `Power${number} 1`])
  })

  it('responds when addressed by a host name that is not its own', async () => {
    const { unlock } = await startRelay({ kind: 'tasmota', host: 'localhost' }, createMockTasmota([]))
    expect((await unlock()).outcome).toBe('confirmed')
  })

  it.each([
    [{ on: 'OPEN' }, 'confirmed'],
    [{ on: 'OPEN', says: 'SHUT' }, 'failed'],
  ])('is confirmed only by its configured text for "on": %j', async (stateTexts, outcome) => {
    const { unlock } = await startRelay({ kind: 'tasmota' }, createMockTasmota([], stateTexts))
    expect((await unlock()).outcome).toBe(outcome)
  })

  it.each([{ powerOnState: 3 }, { powerOnState: 5 }, { timers: false }])(
    'stays off if it might not relock: %j',
    async (state) => {
      const commands: string[] = []
      const { unlock } = await startRelay({ kind: 'tasmota' }, createMockTasmota(commands, state))
      expect((await unlock()).detail).toMatch(/not relock.*No unlock was sent/)
      expect(commands).not.toContain('Power1 1')
    },
  )
})

describe.concurrent('an ESPHome lock', () => {
  const settings = { kind: 'esphome', name: 'Lab #2?', username: 'door' }
  const path = '/lock/Lab%20%232%3F'

  it.each(['Basic', 'Digest'])(
    'is unlocked once and then relocked, with %s authentication',
    async (scheme) => {
      const { unlock, requests } = await startRelay(
        { ...settings, allowBasic: scheme === 'Basic' },
        createMockEspHome(scheme),
      )
      expect((await unlock(1)).outcome).toBe('sent')
      await vi.waitFor(
        () =>
          expect(requests).toEqual([
            `GET ${path}`,
            `GET ${path}`,
            `POST ${path}/unlock`,
            `POST ${path}/lock`,
          ]),
        { timeout: 10_000 },
      )
    },
  )

  it('is sent no Basic credentials unless allowBasic is currently set, and the error explains the fix', async () => {
    const sent: unknown[] = []
    const { unlock, locks, config } = await startRelay(settings, (url, request, response) => {
      sent.push(request.headers.authorization)
      return createMockEspHome('Basic')(url, request, response)
    })
    const allowed = lockConfigSchema.parse({ ...config, allowBasic: true })
    expect((await locks.test(allowed)).outcome).toBe('reached')
    sent.length = 0
    expect((await unlock()).detail).toMatch(/type: digest.*allow basic.*No unlock was sent/)
    expect(sent).toEqual([undefined])
  })

  it('is locked when the server stops', async () => {
    const { unlock, requests, locks } = await startRelay(settings, createMockEspHome())
    await unlock(60)
    await locks.close()
    expect(requests.at(-1)).toBe(`POST ${path}/lock`)
  })
})

describe.concurrent.each([
  { kind: 'shelly', device: () => createMockShelly([]), command: /Switch\.Set/ },
  { kind: 'tasmota', device: () => createMockTasmota([]), command: /Power1/ },
  { kind: 'esphome', device: () => createMockEspHome(), command: /unlock/ },
])('any relay ($kind)', ({ kind, device, command }) => {
  const settings = { kind, name: 'lab', username: 'door' }
  const notSentResult = { outcome: 'failed', detail: expect.stringContaining('No unlock was sent') }

  it('is tested without changing its state', async () => {
    const { test, requests } = await startRelay(settings, device(), () => 0)
    expect((await test()).outcome).toBe('reached')
    expect(requests.length).toBeGreaterThan(0)
    for (const line of requests)
      expect(line).toMatch(/^GET .*(GetConfig\?id=0|cmnd=PowerOnState|\/lock\/lab)$/)
    const wrongPasswordRelay = await startRelay({ ...settings, password: 'hunter2' }, device(), () => 0)
    expect(await wrongPasswordRelay.test()).toEqual({
      outcome: 'failed',
      detail: expect.stringContaining('password'),
    })
  })

  it('reports a wrong password without quoting it', async () => {
    const { detail } = await (await startRelay({ ...settings, password: 'hunter2' }, device())).unlock()
    expect(detail).toMatch(/password.*No unlock was sent/)
    expect(detail).not.toContain('hunter2')
  })

  it.each<[string, MockDevice]>([
    ['redirects', (_, __, response) => void response.writeHead(307, { Location: '/elsewhere' }).end()],
    ['echoes the request', (url) => url.href],
    ['sends an oversized response', () => 'x'.repeat(100_000)],
    ['hangs', () => undefined],
  ])('receives no further request if it %s', async (_, misbehave) => {
    const { unlock, requests } = await startRelay(settings, misbehave, () => 0)
    const result = await unlock(5, 1200)
    expect(result).toEqual(notSentResult)
    expect(result.detail).not.toMatch(/wörd|w%C3/)
    expect(requests).toHaveLength(1)
  })

  it('is not switched if the unlock expires during the checks', async () => {
    let now = 0
    const respond = device()
    const slow: MockDevice = (...request) => {
      now += 20_000
      return respond(...request)
    }
    const { unlock, requests } = await startRelay(settings, slow, () => now)
    expect(await unlock()).toEqual(notSentResult)
    expect(requests.join()).not.toMatch(command)
  })

  it('is not switched again when its response is lost', async () => {
    const respond = device()
    const { unlock, requests } = await startRelay(settings, (url, request, response) =>
      command.test(url.href) ? void request.socket.destroy() : respond(url, request, response),
    )
    expect((await unlock()).detail).toMatch(/may have been carried out/)
    expect(requests.filter((line) => command.test(line))).toHaveLength(1)
  })
})
