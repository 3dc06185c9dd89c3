import { type ChildProcess, execFileSync, spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir, userInfo } from 'node:os'
import { join } from 'node:path'
import { connectAsync, type MqttClient } from 'mqtt'
import { findFreePort } from './free-port.ts'
import { findProgram, shouldSkipWithout } from './shared.ts'

const program = findProgram('mosquitto')

/** For `describe.skipIf(noMosquitto)`. */
export const noMosquitto = shouldSkipWithout(program)

export interface ReceivedMessage {
  topic: string
  payload: string
  retain: boolean
  qos: number
  expiry: number | undefined
}

/** Starts a real broker on a free loopback port. `settings` are extra lines of its configuration file. */
export async function startMosquitto(
  options: { login?: { username: string; password: string }; settings?: string[] } = {},
) {
  const { login, settings = [] } = options
  const directory = mkdtempSync(join(tmpdir(), 'facespace-mosquitto-'))
  const [file, passwords] = [join(directory, 'mosquitto.conf'), join(directory, 'passwords')]
  const port = await findFreePort()
  const url = `mqtt://127.0.0.1:${port}`
  if (login) execFileSync('mosquitto_passwd', ['-c', '-b', passwords, login.username, login.password])
  const lines = [
    `user ${userInfo().username}`,
    'log_type all',
    'set_tcp_nodelay true',
    login ? `password_file ${passwords}` : 'allow_anonymous true',
    `listener ${port} 127.0.0.1`,
    ...settings,
  ]
  writeFileSync(file, lines.join('\n') + '\n')

  const listeners: MqttClient[] = []
  let child: ChildProcess | undefined
  let log = ''

  /** Starts the broker again after `stop`, on the same port. */
  const start = () =>
    new Promise<void>((resolve, reject) => {
      const logOffset = log.length
      child = spawn(program ?? 'mosquitto', ['-c', file], { stdio: ['ignore', 'ignore', 'pipe'] })
      child.on('error', reject).on('exit', () => reject(new Error(`Mosquitto ended:\n${log}`)))
      child.stderr!.on('data', (chunk) => {
        log += chunk
        if (/version \S+ running/.test(log.slice(logOffset))) resolve()
      })
    })

  async function stop() {
    if (child?.kill('SIGKILL')) await once(child, 'exit')
  }

  await start()
  return {
    url,
    port,
    start,
    stop,
    /** Suspends the broker process, which leaves its sockets open but unread. */
    freeze: () => void child!.kill('SIGSTOP'),
    thaw: () => void child!.kill('SIGCONT'),
    /** The broker's whole log, which includes every packet that it received. */
    log: () => log,
    /**
     * Subscribes to `filter`, and returns an array that grows as messages arrive. It does not reconnect after
     * `stop`.
     */
    async listen(filter = '#') {
      const received: ReceivedMessage[] = []
      const client = await connectAsync(url, {
        ...login,
        protocolVersion: 5,
        reconnectPeriod: 0,
        keepalive: 0,
      })
      listeners.push(client.on('error', () => {}))
      client.on('message', (topic, payload, { retain, qos, properties }) => {
        received.push({
          topic,
          payload: String(payload),
          retain,
          qos,
          expiry: properties?.messageExpiryInterval,
        })
      })
      await client.subscribeAsync(filter, { qos: 2, rap: true })
      return received
    },
    async close() {
      for (const client of listeners) client.end(true)
      await stop()
      rmSync(directory, { recursive: true, force: true })
    },
  }
}

export type Mosquitto = Awaited<ReturnType<typeof startMosquitto>>
