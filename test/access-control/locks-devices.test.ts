import { execFileSync } from 'node:child_process'
import { randomUUID, X509Certificate } from 'node:crypto'
import { once } from 'node:events'
import { readFileSync } from 'node:fs'
import { createServer } from 'node:http'
import { createServer as createHttpsServer } from 'node:https'
import { join } from 'node:path'
import { describe, expect, it, onTestFinished, vi } from 'vitest'
import { lockConfigSchema, LockController } from '../../src/access-control/devices/locks/index.ts'
import { createTempDirectory } from '../support/files.ts'
import { findProgram, shouldSkipWithout } from '../support/shared.ts'

/** Serves `respond` on loopback, over HTTPS if `tls` is given. It returns a status, or a body to send as JSON. */
async function startDevice(respond, tls?) {
  const requests: string[] = []
  const server = (tls ? createHttpsServer : createServer)(tls ?? {}, (request, response) => {
    requests.push(`${request.method} ${request.url}`)
    const result = respond(request)
    if (typeof result === 'number') response.writeHead(result).end()
    else response.end(JSON.stringify(result))
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  const onRelockFailure = vi.fn()
  const locks = new LockController(Date.now, onRelockFailure)
  onTestFinished(() => locks.close().then(() => void server.close()))
  const url = `${tls ? 'https' : 'http'}://127.0.0.1:${server.address().port}`
  const unlock = (settings) =>
    locks.unlock({
      id: randomUUID(),
      doorId: 'lab',
      config: lockConfigSchema.parse({ url, ...settings }),
      seconds: 1,
      expiresAt: Date.now() + 10_000,
    })
  return { requests, unlock, onRelockFailure }
}

describe('a Shelly with firmware 2.0', () => {
  it.skipIf(shouldSkipWithout(findProgram('openssl')))(
    'is reached over HTTPS only with its certificate pinned',
    async () => {
      const cwd = createTempDirectory({})
      const args =
        'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 -subj /CN=shelly -keyout key -out cert'
      execFileSync('openssl', args.split(' '), { cwd, stdio: 'ignore' })
      const [key, cert] = ['key', 'cert'].map((name) => readFileSync(join(cwd, name)))
      const { fingerprint256 } = new X509Certificate(cert)
      const { unlock, requests } = await startDevice(() => ({ initial_state: 'off', was_on: false }), {
        key,
        cert,
      })
      expect((await unlock({ kind: 'shelly' })).detail).toContain(fingerprint256)
      expect((await unlock({ kind: 'shelly', fingerprint: '00'.repeat(32) })).detail).toMatch(
        /not the pinned one/,
      )
      expect(requests).toEqual([])
      const fingerprint = fingerprint256.replaceAll(':', '').toLowerCase()
      expect((await unlock({ kind: 'shelly', fingerprint })).outcome).toBe('confirmed')
    },
  )

  it('explains a redirect, and a fingerprint without HTTPS', async () => {
    const { unlock } = await startDevice(() => 307)
    expect((await unlock({ kind: 'shelly' })).detail).toMatch(/redirects.*https:\/\/ address/)
    expect((await unlock({ kind: 'shelly', fingerprint: '00'.repeat(32) })).detail).toMatch(/needs an https/)
  })
})

describe('an ESPHome lock', () => {
  it.each([
    ['Front Door', '/lock/Front%20Door'],
    ['Front Door', '/lock/front_door'],
    ['front_door', '/lock/Front%20Door'],
    ['Lab 2/Front Door', '/lock/Lab%202/Front%20Door'],
  ])('named %s is found at %s', async (name, path) => {
    const { unlock, requests } = await startDevice(({ url }) =>
      url.startsWith(path) ? { state: 'LOCKED' } : 404,
    )
    expect((await unlock({ kind: 'esphome', name })).outcome).toBe('sent')
    expect(requests.filter((request) => request.startsWith('POST'))).toEqual([`POST ${path}/unlock`])
  })

  it('reports a failed relock once, and repeats it', async () => {
    let lockCount = 0
    const { unlock, onRelockFailure } = await startDevice(({ url }) =>
      url.endsWith('/lock') && ++lockCount === 1 ? 500 : { state: 'LOCKED' },
    )
    await unlock({ kind: 'esphome', name: 'door' })
    await vi.waitFor(() => expect(lockCount).toBe(2), 20_000)
    expect(onRelockFailure.mock.calls).toEqual([
      ['lab', expect.stringMatching(/HTTP 500.*may still be unlocked/)],
    ])
  })
})
