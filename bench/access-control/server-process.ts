/** A `facespace serve` child process with an administrator's session. All cases of one site size share it. */
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import type { Socket } from 'node:net'
import { createInterface } from 'node:readline'
import { createAccount } from '../../src/access-control/accounts/accounts.ts'
import { openSite } from '../../src/access-control/lifecycle/open.ts'
import { cliPath } from '../built.ts'
import { createSeededSite, type ServedSite } from './attempts.ts'
import type { SeededSite } from './seed-site.ts'

export const ACCOUNT = { username: 'admin', password: crypto.randomUUID() }

export interface AdminSession extends ServedSite {
  /** `call('POST /people', body)` consumes the whole response, and throws unless its status is 2xx. */
  call(line: string, body?: object): Promise<Response>
}

const siteCache = new Map<number, SeededSite>()
let current: { session: AdminSession; stop(): Promise<unknown> } | undefined

export async function getSeededSite(personCount: number): Promise<SeededSite> {
  if (!siteCache.has(personCount)) {
    const seededSite = await createSeededSite(personCount)
    const site = await openSite({ data: seededSite.data })
    await createAccount(site, { kind: 'system' }, { ...ACCOUNT, role: 'administrator' }).finally(site.close)
    siteCache.set(personCount, seededSite)
  }
  return siteCache.get(personCount)!
}

/** Resolves when the command prints its URL, which it does after loading the gallery and the networks. */
export async function spawnCommand(
  words: readonly string[],
): Promise<{ url: string; stop(): Promise<unknown> }> {
  const child = spawn(process.execPath, [cliPath, ...words, '--port', '0'], {
    stdio: ['ignore', 'pipe', 'inherit'],
  })
  const kill = (): boolean => child.kill()
  process.once('exit', kill)
  const exited = once(child, 'exit').finally(() => process.off('exit', kill))
  for await (const line of createInterface({ input: child.stdout })) {
    const url = /http:\/\/[\d.]+:\d+/.exec(line)?.[0]
    if (!url) continue
    // A server that is still running must not keep the benchmark process alive.
    for (const handle of [child, child.stdout as Socket]) handle.unref()
    return { url, stop: () => (child.ref(), kill(), exited) }
  }
  throw new Error('The server did not start.')
}

export const spawnServer = ({ data }: Pick<SeededSite, 'data'>): ReturnType<typeof spawnCommand> =>
  spawnCommand(['serve', '--data', data])

export async function closeAdminSession(): Promise<void> {
  await current?.stop()
  current = undefined
}

export async function getAdminSession(personCount: number): Promise<AdminSession> {
  if (current?.session.enrolled === personCount) return current.session
  await closeAdminSession()
  const seededSite = await getSeededSite(personCount)
  const { url, stop } = await spawnServer(seededSite)
  let cookie = ''
  async function call(requestLine: string, body?: object): Promise<Response> {
    const [method, path] = requestLine.split(' ')
    const isBinary = body instanceof Buffer
    const response = await fetch(`${url}/api${path}`, {
      method,
      body: isBinary ? (body as BodyInit) : body && JSON.stringify(body),
      headers: {
        cookie,
        ...(body && { 'content-type': isBinary ? 'application/octet-stream' : 'application/json' }),
      },
    })
    if (!response.ok) throw new Error(`${requestLine}: ${await response.text()}`)
    await response.body?.pipeTo(new WritableStream())
    return response
  }
  cookie = (await call('POST /session', ACCOUNT)).headers.getSetCookie()[0].split(';')[0]
  current = { session: { ...seededSite, url, call }, stop }
  return current.session
}
