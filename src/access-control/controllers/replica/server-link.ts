/** Keeps a replica synchronized with its server for as long as the controller runs. */
import { Mutex } from 'async-mutex'
import type { z } from 'zod'
import { ServiceError } from '../../../core/index.ts'
import { type PairingResult, pairingResultSchema, type PairInput } from '../../devices/schemas.ts'
import type { Services } from '../../faces/services.ts'
import { PeriodicTask } from '../../periodic-task.ts'
import { executeCommand } from '../commands.ts'
import { envelopeSchema, type SyncRequest } from '../protocol.ts'
import { postToServer } from './client.ts'
import type { Replica } from './open.ts'
import { Synchronizer } from './synchronizer.ts'

const POLL_INTERVAL_MS = 500
/** How often the time is stored while the server is unreachable. */
const CHECKPOINT_INTERVAL_MS = 30_000
/** How long a stopping controller tries to upload its last events. */
const FINAL_UPLOAD_TIMEOUT_MS = 1000

export class ServerLink implements AsyncDisposable {
  readonly #replica: Replica
  readonly #serverUrl: string
  readonly #onStatusChange: (message: string) => void
  readonly #synchronizer: Synchronizer
  readonly #mutex: Mutex = new Mutex()
  readonly #polling: PeriodicTask = new PeriodicTask(POLL_INTERVAL_MS, () => this.catchUp())
  readonly #requests: AbortController = new AbortController()
  readonly #results: SyncRequest['results'] = []
  readonly #runningCommands: Set<Promise<unknown>> = new Set()
  #services?: Services
  #onDoorChange?: () => void
  #isStopping: boolean = false
  #statusMessage?: string
  #nextCheckpointAt: number = 0

  /** `onStatusChange` is told when the connection is made or lost, and when the snapshot expires. */
  constructor(replica: Replica, serverUrl: string, onStatusChange: (message: string) => void) {
    this.#replica = replica
    this.#serverUrl = serverUrl
    this.#onStatusChange = onStatusChange
    this.#synchronizer = new Synchronizer(replica, (request) => this.#post('sync', request, envelopeSchema))
  }

  /** Exchanges until the snapshot is complete, or the server is found unreachable. Never rejects. */
  async catchUp(): Promise<void> {
    while ((await this.#synchronize()) && !this.#isStopping);
  }

  /** Starts polling. `url` is where the controller serves kiosks, and `services` carry out the server's commands. */
  start(url: string, services: Services, onDoorChange: () => void): void {
    this.#synchronizer.url = url
    this.#synchronizer.requestStatus()
    this.#services = services
    this.#onDoorChange = onDoorChange
    this.#polling.start()
  }

  /** Uploads now, instead of at the next poll. */
  refresh(): void {
    this.#polling.trigger()
  }

  /** Only the server can redeem a code. The new kiosk is in the replica when this resolves. */
  async pairKiosk(input: PairInput): Promise<PairingResult> {
    const result = await this.#post('kiosks', input, pairingResultSchema)
    await this.#synchronize()
    return result
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.#isStopping = true
    setTimeout(() => this.#requests.abort(), FINAL_UPLOAD_TIMEOUT_MS).unref()
    await this.#polling.stop()
    await Promise.all(this.#runningCommands)
    this.#services = undefined
    await this.#synchronize()
    await this.#replica.writeState({})
  }

  #post<Result>(path: string, body: unknown, schema: z.ZodType<Result>): Promise<Result> {
    const { credential } = this.#replica.getState().pairing!
    const url = `${this.#serverUrl}/api/controller/${path}`
    return postToServer({ url, body, schema, credential, signal: this.#requests.signal })
  }

  #setStatus(message: string): void {
    if (message !== this.#statusMessage && !this.#isStopping) this.#onStatusChange(message)
    this.#statusMessage = message
  }

  /** Returns whether more is waiting. */
  #synchronize(): Promise<boolean> {
    return this.#mutex.runExclusive(async () => {
      try {
        const results = [...this.#results]
        const { commands, hasDoorChanges, hasMore } = await this.#synchronizer.exchange(results)
        this.#results.splice(0, results.length)
        this.#setStatus(`Connected to ${this.#serverUrl}.`)
        if (hasDoorChanges) this.#onDoorChange?.()
        const services = this.#services
        for (const command of services ? commands : []) {
          const running = executeCommand(this.#replica, services!, command).then((result) => {
            this.#results.push({ id: command.id, result })
            this.#runningCommands.delete(running)
            this.refresh()
          })
          this.#runningCommands.add(running)
        }
        // Decrypt new templates now, rather than in the next attempt.
        if (hasMore && this.#synchronizer.isComplete) services?.galleries.getCurrent().catch(services.onError)
        return hasMore
      } catch (error) {
        await this.#handleFailure(error as Error).catch((cause: Error) => this.#setStatus(cause.message))
        return false
      }
    })
  }

  /** It keeps trying even when revoked, since a server that was started on the wrong data answers in the same way. */
  async #handleFailure(error: Error): Promise<void> {
    const expiresAt = await this.#synchronizer.getExpiry()
    const isRevoked = error instanceof ServiceError && error.code === 'unauthenticated'
    const isExpired = this.#replica.clock() >= expiresAt
    // Starting over after each failure would keep a large snapshot from ever crossing a poor link.
    if (isRevoked || (isExpired && !this.#synchronizer.isTransferring))
      await this.#synchronizer.discardSnapshot()
    this.#synchronizer.requestStatus()
    if (performance.now() >= this.#nextCheckpointAt) {
      await this.#replica.writeState({})
      this.#nextCheckpointAt = performance.now() + CHECKPOINT_INTERVAL_MS
    }
    const effect =
      isRevoked || isExpired
        ? 'There is no valid snapshot, so the doors deny everyone.'
        : `The doors work offline until ${new Date(expiresAt).toJSON()}.`
    this.#setStatus(`${error.message.replace(/\.?$/, '.')} ${effect}`)
  }
}
