import { connect, isIP, type Socket } from 'node:net'
import { connect as connectTls, type ConnectionOptions } from 'node:tls'
import { LockError } from './errors.ts'

const DEFAULT_PORTS: Record<string, number> = { 'http:': 80, 'https:': 443, 'mqtt:': 1883, 'mqtts:': 8883 }
const TIMEOUT_MESSAGE = 'There was no answer in time.'

/** The time limit for an exchange with a lock. It owns the sockets, so that none outlives it. */
export class Deadline {
  private readonly sockets: Socket[] = []
  private isClosed = false
  private readonly clock: () => number
  private readonly endsAt: number

  private constructor(clock: () => number, endsAt: number) {
    this.clock = clock
    this.endsAt = endsAt
  }

  /** Runs `work`, and rejects if it has not finished when `clock` reaches `endsAt`. */
  static async run<T>(
    clock: () => number,
    endsAt: number,
    work: (deadline: Deadline) => Promise<T>,
  ): Promise<T> {
    using deadline = new Deadline(clock, endsAt)
    const timeout = Promise.withResolvers<never>()
    using _ = setTimeout(() => timeout.reject(new LockError(TIMEOUT_MESSAGE)), deadline.requireRemainingMs())
    try {
      return await Promise.race([work(deadline), timeout.promise])
    } catch (error) {
      // After a graceful close the kernel keeps retransmitting. A reset discards unsent data.
      for (const socket of deadline.sockets) {
        if (socket.readyState === 'open') socket.resetAndDestroy()
        else socket.destroy()
      }
      throw error
    }
  }

  /**
   * Returns the remaining time, or throws if there is none. Call it just before a write: a busy process fires
   * timers late.
   */
  requireRemainingMs(): number {
    const remainingMs = this.endsAt - this.clock()
    if (this.isClosed || !(remainingMs > 0)) throw new LockError(TIMEOUT_MESSAGE)
    return remainingMs
  }

  /** Always opens a new connection: an idle one may be half-open, and deliver its writes minutes later. */
  connect(url: URL, tlsOptions: ConnectionOptions = {}): Socket {
    this.requireRemainingMs()
    const host = url.hostname.replace(/^\[|\]$/g, '')
    const port = Number(url.port || DEFAULT_PORTS[url.protocol])
    // The protocol client reports errors. This listener handles those emitted after the client has detached.
    const socket = connect({ host, port, noDelay: true }).on('error', () => {})
    this.sockets.push(socket)
    if (!url.protocol.endsWith('s:')) return socket
    return connectTls({
      socket,
      host,
      ...(isIP(host) ? {} : { servername: host }),
      ...tlsOptions,
    }).on('error', () => {})
  }

  [Symbol.dispose](): void {
    this.isClosed = true
    for (const socket of this.sockets) socket.destroySoon()
  }
}
