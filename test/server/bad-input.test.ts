import Papa from 'papaparse'
import sharp from 'sharp'
import { afterAll, beforeAll, describe, expect, it, vi } from 'vitest'
import { PASSWORD, startTestServer } from '../support/server.ts'

// These tests do not depend on the latency of the first frame, so the networks load on demand.
vi.mock('../../src/server/warm-up.ts')

let server
beforeAll(async () => void (server = await startTestServer({ keep: true })))
afterAll(() => server.close())

const JSON_HEADERS = { 'content-type': 'application/json' }

describe('cross-site requests', () => {
  it.each(['evil.example', '127.0.0.1.evil.example', 'localhost.evil.example:80', 'evil.example@localhost'])(
    'are rejected with the Host header %s',
    async (host) => {
      for (const line of ['GET /api/people', 'GET /admin/', 'GET /health'])
        expect((await server.admin(line, undefined, { host, 'x-forwarded-host': 'localhost' })).status).toBe(
          403,
        )
    },
  )

  it.each([
    { origin: 'https://evil.example' },
    { origin: 'null' },
    { origin: 'http://127.0.0.1:1' },
    { 'sec-fetch-site': 'cross-site' },
    { 'sec-fetch-site': 'same-site' },
  ])("cannot use an administrator's cookie, with %j", async (headers) => {
    const { status, headers: responseHeaders } = await server.admin(
      'PUT /api/lockdown',
      { lockdown: true },
      headers,
    )
    expect([status, responseHeaders['access-control-allow-origin']]).toEqual([403, undefined])
    expect((await server.admin('GET /api/lockdown')).body).toEqual({ lockdown: false })
  })

  it('can link to a page, which is cross-origin isolated and runs only same-origin scripts', async () => {
    const { status, headers } = await server.anyone('GET /admin/', undefined, {
      'sec-fetch-site': 'cross-site',
    })
    expect(status).toBe(200)
    expect(headers['content-security-policy']).toContain("script-src 'self' 'wasm-unsafe-eval';")
    expect(headers).toMatchObject({
      'cross-origin-opener-policy': 'same-origin',
      'cross-origin-embedder-policy': 'require-corp',
    })
  })

  it('are distinguished from same-origin requests', async () => {
    const host = `localhost:${server.port}`
    expect(
      (await server.admin('GET /api/people', undefined, { host, origin: `http://${host}` })).status,
    ).toBe(200)
  })
})

it('serves no file outside the web root', async () => {
  for (const path of ['/../cli.js', '/%2e%2e/cli.js', '/admin/..%2f..%2fcli.js', '/%', '/%00']) {
    const { status, body } = await server.anyone(`GET ${path}`)
    expect([400, 403, 404], path).toContain(status)
    expect(Object.keys(body)).toEqual(['error', 'message'])
  }
})

it('reports why a request body is invalid', async () => {
  const send = (body, headers?) => server.admin('POST /api/groups', body, headers)
  expect((await send({ name: 7 })).body.message).toMatch(/^name: .*string/)
  expect((await send('{"name":', JSON_HEADERS)).status).toBe(400)
  expect((await send('{"name":"a"}', { 'content-type': 'text/plain' })).status).toBe(415)
  const tooLarge = await send(undefined, { ...JSON_HEADERS, 'content-length': 10_000_000 })
  expect([tooLarge.status, tooLarge.body.message]).toEqual([413, 'That is too large. Send at most 256 kB.'])
})

it('keeps markup and formulas in names as text', async () => {
  const names = ['<img src=x onerror=alert(1)>', '=HYPERLINK("x","y")', '@SUM(1)', '+1', '-1']
  for (const name of names) {
    const { body, headers } = await server.admin('POST /api/people', { name })
    expect(body.name).toBe(name)
    expect([headers['content-type'], headers['x-content-type-options']]).toEqual([
      'application/json; charset=utf-8',
      'nosniff',
    ])
    await server.admin('POST /api/doors', { name })
  }
  const { text, headers } = await server.admin('GET /api/audit/export')
  expect([headers['content-type'], headers['content-disposition']]).toEqual([
    'text/csv; charset=utf-8',
    'attachment; filename="audit.csv"',
  ])
  const cells = Papa.parse(text).data.flat()
  expect(cells).toContain(`'${names[1]}`)
  expect(cells.filter((cell) => /^[=@+-]/.test(cell))).toEqual([])
})

describe('a frame', () => {
  const createGrayImage = (width, height) =>
    sharp({ create: { width, height, channels: 3, background: 'grey' } })
  async function startAttempt(name) {
    const { kiosk, id } = await server.addDoor(name)
    const { token } = (await kiosk('POST /api/kiosk/attempts')).body
    const headers = { 'content-type': 'image/jpeg', 'x-attempt-token': token }
    return {
      id,
      headers,
      send: (frame, extraHeaders?) =>
        kiosk('POST /api/kiosk/attempts/frame', frame, { ...headers, ...extraHeaders }),
    }
  }

  it.each([
    ['is not an image', async () => Buffer.from('not a picture')],
    ['is truncated', async () => (await createGrayImage(640, 480).jpeg().toBuffer()).subarray(0, 100)],
    ['is a PNG', () => createGrayImage(640, 480).png().toBuffer()],
    ['decodes to too many pixels', () => createGrayImage(4000, 4000).jpeg().toBuffer()],
  ])('that %s ends the attempt with an audit event', async (name, createFrame) => {
    const { id, send } = await startAttempt(name)
    expect((await send(await createFrame())).body.state).toBe('refused')
    const { items } = (await server.admin(`GET /api/audit?doorId=${id}`)).body
    expect(items[0].outcome).toBe('refused')
  })

  it('that is oversized, empty or of another media type is rejected', async () => {
    const { send } = await startAttempt('Unread')
    expect((await send(undefined, { 'content-length': 5_000_000 })).status).toBe(413)
    expect((await send(Buffer.alloc(0))).status).toBe(400)
    expect((await send('{}', JSON_HEADERS)).status).toBe(415)
  })

  it('is refused with the credential of another door, or with a used token', async () => {
    const [firstDoor, secondDoor] = [await startAttempt('Here'), await startAttempt('There')]
    const frame = await createGrayImage(640, 480).jpeg().toBuffer()
    expect((await secondDoor.send(frame, firstDoor.headers)).body.state).toBe('refused')
    const { send } = await startAttempt('Twice')
    expect((await send(frame)).body.state).toBe('challenge')
    expect((await send(frame)).body.state).toBe('refused')
  })
})

it("never returns a lock's password", async () => {
  const lock = { kind: 'shelly', url: server.url, password: 'relay secret' }
  const created = await server.admin('POST /api/doors', { name: 'Relay', lock })
  expect(created.body.lock.hasPassword).toBe(true)
  for (const line of ['GET /api/doors', `GET /api/doors/${created.body.id}`, 'GET /api/audit'])
    expect(created.text + (await server.admin(line)).text).not.toContain('relay secret')
})

it('returns Retry-After after repeated failed sign-ins', async () => {
  let lastResponse
  for (let i = 0; i < 6; i++)
    lastResponse = await server.anyone('POST /api/session', { username: 'x', password: 'y' })
  expect([lastResponse.status, lastResponse.headers['retry-after']]).toEqual([429, '30'])
})

it('logs an internal error without request data, and hides its cause from the client', async () => {
  vi.spyOn(server.site, 'write').mockRejectedValueOnce(new Error('the inner cause'))
  const { status, text } = await server.admin('POST /api/session?x=in-the-url', {
    username: 'admin',
    password: PASSWORD,
  })
  expect(status).toBe(500)
  expect(text).not.toContain('inner cause')
  const log = server.log.join('')
  expect(log).toContain('the inner cause')
  for (const secret of [PASSWORD, 'in-the-url', server.adminCookie.cookie.split('=')[1]])
    expect(log).not.toContain(secret)
})
