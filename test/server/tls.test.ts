import { expect, it, onTestFinished, vi } from 'vitest'
import { resolveAddress } from '../../src/server/address.ts'
import { startServer } from '../../src/server/index.ts'
import { createCertificate } from '../support/certificate.ts'
import { createClient, getCookieHeader, getSetupToken, PASSWORD } from '../support/server.ts'
import { createTestSite } from '../support/site.ts'

// These tests do not depend on the latency of the first frame, so the networks load on demand.
vi.mock('../../src/server/warm-up.ts')

const publicUrl = 'https://doors.example.org'

async function startWithOptions(options) {
  const server = await startServer({ site: await createTestSite(), port: 0, ...options })
  onTestFinished(server.close)
  return {
    ...server,
    setupBody: { token: getSetupToken(server.setupUrl), username: 'admin', password: PASSWORD },
  }
}

it('serves HTTPS under the names in its certificate, with a secure cookie', async () => {
  const tls = createCertificate()
  const { url, port, setupBody } = await startWithOptions({ tls })
  expect(url).toBe(`https://127.0.0.1:${port}`)
  const client = createClient(url, {}, { ca: tls.cert, servername: 'doors.example.org' })
  const host = `doors.example.org:${port}`
  const created = await client('POST /api/setup', setupBody, { host, origin: `https://${host}` })
  expect(created.headers['set-cookie'][0]).toMatch(/^__Host-.*; Secure/)
  expect(created.headers['strict-transport-security']).toMatch(/^max-age=/)
  expect((await client('GET /api/session', undefined, getCookieHeader(created))).body.role).toBe(
    'administrator',
  )
  expect((await client('GET /health', undefined, { host: 'other.example.org' })).status).toBe(403)
  expect((await client('GET /health', undefined, { host, origin: `http://${host}` })).status).toBe(403)
})

it('serves requests through the trusted proxy and rejects direct ones', async () => {
  const { url, setupUrl, setupBody } = await startWithOptions({ publicUrl, trustProxy: true })
  expect(setupUrl.startsWith(`${publicUrl}/admin/#`)).toBe(true)
  const direct = createClient(url)
  expect((await direct('POST /api/setup', setupBody)).status).toBe(403)
  expect((await direct('GET /health')).status).toBe(200)
  const proxied = createClient(url, {
    host: 'doors.example.org',
    origin: publicUrl,
    'x-forwarded-proto': 'https',
  })
  expect((await proxied('POST /api/setup', setupBody)).headers['set-cookie'][0]).toContain('Secure')
})

it('trusts forwarding headers only from the configured proxy', async () => {
  const { url } = await startWithOptions({ publicUrl, trustProxy: '127.0.0.2' })
  expect((await createClient(url, { 'x-forwarded-proto': 'https' })('GET /api/setup')).status).toBe(403)
})

it.each([
  [{ host: '0.0.0.0' }, /unencrypted/],
  [{ host: '::' }, /unencrypted/],
  [{ host: '' }, /unencrypted/],
  [{ host: 'doors.example.org' }, /unencrypted/],
  [{ trustProxy: true }, /needs --public-url/],
  [{ publicUrl }, /needs TLS/],
  [{ publicUrl: 'http://doors.example.org', trustProxy: true }, /Give https/],
  [{ publicUrl: `${publicUrl}/doors`, trustProxy: true }, /no path/],
  [{ publicUrl, trustProxy: '0.0.0.0/0' }, /no IP address or range/],
  [{ port: 70_000 }, /65535/],
  [{ tls: { cert: 'x', key: 'y' } }, /PEM/],
])('refuses to serve with %j', (options, message) => {
  expect(() => resolveAddress(options)).toThrow(message)
})

it('rejects a key that does not match the certificate', () => {
  expect(() => resolveAddress({ tls: { ...createCertificate(), key: createCertificate().key } })).toThrow(
    /matching pair/,
  )
})
