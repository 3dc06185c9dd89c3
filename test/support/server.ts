import { request as httpRequest } from 'node:http'
import { request as httpsRequest } from 'node:https'
import { onTestFinished } from 'vitest'
import { startServer } from '../../src/server/index.ts'
import { createTestSite } from './site.ts'

export const PASSWORD = 'three unrelated words'
export const ALWAYS_OPEN_WINDOWS = [{ days: [1, 2, 3, 4, 5, 6, 7], from: '00:00', to: '24:00' }]

/**
 * Creates an HTTP client that is called as `client('POST /api/people', body)`. Bytes and strings are sent
 * unchanged, and other bodies as JSON. It does not use fetch, which cannot set the Host header.
 */
export function createClient(url: string, defaultHeaders = {}, tls = {}) {
  return (methodAndPath: string, body?: unknown, extraHeaders = {}) =>
    new Promise((resolve, reject) => {
      const [method, path] = methodAndPath.split(' ')
      const isRaw = body === undefined || typeof body === 'string' || body instanceof Uint8Array
      const payload = isRaw ? body : JSON.stringify(body)
      const headers = {
        ...(!isRaw && { 'content-type': 'application/json' }),
        ...(payload !== undefined && { 'content-length': Buffer.byteLength(payload) }),
        ...defaultHeaders,
        ...extraHeaders,
      }
      const send = url.startsWith('https') ? httpsRequest : httpRequest
      send(url, { method, path, headers, agent: false, ...tls }, async (response) => {
        const text = Buffer.concat(await response.toArray()).toString()
        const isJson = text && response.headers['content-type']?.includes('json')
        resolve({
          status: response.statusCode,
          headers: response.headers,
          text,
          body: isJson ? JSON.parse(text) : text,
        })
      })
        .on('error', reject)
        .end(payload)
    })
}

export const getCookieHeader = (response) => ({ cookie: response.headers['set-cookie'][0].split(';')[0] })
export const createBearerHeader = (secret: string) => ({ authorization: `Bearer ${secret}` })
export const getSetupToken = (setupUrl: string) => setupUrl.split('/').at(-1)

/**
 * Starts a server on loopback, completes its setup and signs in the administrator. In `beforeAll`, pass
 * `keep: true` and call `close()`.
 */
export async function startTestServer(options = {}) {
  const site = await createTestSite({ ...options, keep: true })
  const log: string[] = []
  const server = await startServer({ site, port: 0, log: { write: (line) => log.push(line) } })
  const close = () => server.close().then(site.close)
  if (!options.keep) onTestFinished(close)
  const as = (headers) => createClient(server.url, headers)
  const anyone = as({})
  const setupBody = { token: getSetupToken(server.setupUrl), username: 'admin', password: PASSWORD }
  const adminCookie = getCookieHeader(await anyone('POST /api/setup', setupBody))
  const admin = as(adminCookie)

  async function signIn(role: string) {
    await admin('POST /api/accounts', { username: role, password: PASSWORD, role })
    return getCookieHeader(await anyone('POST /api/session', { username: role, password: PASSWORD }))
  }

  /** Creates a door with a paired kiosk. The group `groupId`, if given, has access at all times. */
  async function addDoor(name: string, groupId?: string) {
    const { id } = (await admin('POST /api/doors', { name })).body
    if (groupId)
      await admin(`PUT /api/doors/${id}/rules`, { rules: [{ groupId, windows: ALWAYS_OPEN_WINDOWS }] })
    const { code } = (await admin(`POST /api/doors/${id}/pairing`)).body
    const { credential, kioskId } = (await anyone('POST /api/kiosk/pair', { code })).body
    return { id, credential, kioskId, kiosk: as(createBearerHeader(credential)) }
  }

  return { ...server, close, site, log, as, anyone, admin, adminCookie, signIn, addDoor }
}
