/** Real `facespace serve` and `facespace controller` processes, and requests to them. */
import { type ChildProcess, spawn } from 'node:child_process'
import { once } from 'node:events'
import { setTimeout as sleep } from 'node:timers/promises'
import { fileURLToPath } from 'node:url'
import type { Random } from '../../src/core/random.ts'
import { pickRandom } from './scenarios.ts'

const REQUEST_TIMEOUT_MS = 30_000
const cliPath = fileURLToPath(new URL('../../dist/cli.js', import.meta.url))

export class ServerProcess {
  /** Defined while the server is listening. */
  url?: string
  /** The end of its standard error, for each exit that was not a kill. */
  readonly crashes: string[] = []
  private child?: ChildProcess
  private readonly arguments: readonly string[]

  constructor(command: 'serve' | 'controller', flags: readonly string[]) {
    this.arguments = [cliPath, command, '--port', '0', '--json', ...flags]
  }

  start(): Promise<void> {
    const child = (this.child = spawn(process.execPath, this.arguments, {
      stdio: ['ignore', 'pipe', 'pipe'],
    }))
    let [output, errors] = ['', '']
    child.stderr.on('data', (chunk) => (errors = (errors + chunk).slice(-2000)))
    return new Promise((resolve, reject) => {
      child.stdout.on('data', (chunk) => {
        if (this.url || child.killed) return
        this.url = /"url":\s*"([^"]+)"/.exec((output += chunk))?.[1]
        if (this.url) resolve()
      })
      child.on('error', reject).on('close', () => {
        if (this.child === child) {
          if (this.url && !child.killed) this.crashes.push(errors)
          this.url = undefined
        }
        reject(new Error(`The server did not start:\n${errors}`))
      })
    })
  }

  /** A server does not start while its database is down, so retry as a service manager would. */
  async startWithRetries(maxAttempts = 20): Promise<void> {
    try {
      await this.start()
    } catch (error) {
      if (maxAttempts === 1) throw error
      await sleep(500)
      await this.startWithRetries(maxAttempts - 1)
    }
  }

  async kill(): Promise<void> {
    this.url = undefined
    if (this.child?.kill('SIGKILL')) await once(this.child, 'exit')
  }
}

export const pickLiveUrl = (servers: readonly ServerProcess[], random: Random): string | undefined =>
  pickRandom(
    random,
    servers.flatMap((server) => server.url ?? []),
  )

export interface Reply {
  readonly headers: Headers
  readonly body: unknown
}

/** Returns undefined unless the response has a 2xx status. */
export async function sendRequest(
  url: string | undefined,
  method: string,
  path: string,
  headers: Record<string, string>,
  body?: object,
): Promise<Reply | undefined> {
  if (!url) return undefined
  const isFrame = body instanceof Buffer
  try {
    const response = await fetch(url + path, {
      method,
      headers: { ...headers, ...(body && { 'content-type': isFrame ? 'image/jpeg' : 'application/json' }) },
      body: isFrame ? (body as BodyInit) : JSON.stringify(body),
      signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS),
    })
    const reply = {
      headers: response.headers,
      body: response.status === 204 ? undefined : await response.json(),
    }
    return response.ok ? reply : undefined
  } catch {
    return undefined
  }
}
