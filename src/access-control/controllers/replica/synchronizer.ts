/** The controller's side of one exchange with the server. */
import { randomUUID } from 'node:crypto'
import { InputError } from '../../../core/index.ts'
import { siteMigrator } from '../../storage/migrations.ts'
import { decryptEnvelope } from '../envelope.ts'
import {
  type Command,
  type Cursor,
  type Envelope,
  MAX_EVENTS_PER_SYNC,
  MAX_PEOPLE_PER_SYNC,
  type SyncRequest,
  type SyncResponse,
} from '../protocol.ts'
import { applyUpdate, deleteAllPeople } from './apply.ts'
import { expireSnapshot, type Replica } from './open.ts'
import { Outbox } from './outbox.ts'

const STATUS_INTERVAL_MS = 3000
/** An unchanged snapshot's expiry is stored only this often, to spare a flash card. */
const MAX_RENEWAL_INTERVAL_MS = 30_000
/** How long an interrupted transfer is kept for resuming. */
const TRANSFER_TIMEOUT_MS = 5 * 60_000

export interface SyncOutcome {
  readonly commands: readonly Command[]
  readonly hasDoorChanges: boolean
  /** Whether more is waiting in either direction, so that the next exchange should follow at once. */
  readonly hasMore: boolean
}

/** Its methods must not run concurrently. */
export class Synchronizer {
  /** The origin at which the controller serves kiosks, once it listens. */
  url?: string
  readonly #replica: Replica
  readonly #send: (request: SyncRequest) => Promise<Envelope>
  readonly #outbox: Outbox
  /** The snapshot is current up to `#cursor`, except for `#staleIds`. */
  #cursor?: Cursor
  #staleIds: readonly string[] = []
  #tablesDigest?: string
  #nextStatusAt: number = 0
  #appliedAt: number = 0
  #isStalled: boolean = false

  constructor(replica: Replica, send: (request: SyncRequest) => Promise<Envelope>) {
    this.#replica = replica
    this.#send = send
    this.#outbox = new Outbox(replica)
    this.#cursor = replica.getState().cursor
  }

  get isComplete(): boolean {
    return this.#cursor !== undefined && this.#staleIds.length === 0
  }

  get isTransferring(): boolean {
    return this.#staleIds.length > 0 && performance.now() - this.#appliedAt < TRANSFER_TIMEOUT_MS
  }

  async getExpiry(): Promise<number> {
    const row = await this.#replica.db
      .selectFrom('site')
      .select('snapshotExpiresAt')
      .executeTakeFirstOrThrow()
    return row.snapshotExpiresAt ?? 0
  }

  /** Sends the outbox and the `results` of commands, and applies the server's changes. */
  async exchange(results: SyncRequest['results'] = []): Promise<SyncOutcome> {
    const [nonce, upload, snapshotExpiresAt] = [
      randomUUID(),
      await this.#outbox.read(),
      await this.getExpiry(),
    ]
    const [startedAt, requestedAt] = [performance.now(), this.#replica.clock()]
    const hasStatus = startedAt >= this.#nextStatusAt
    const appliedSeq = this.isComplete ? this.#cursor?.seq : undefined
    const envelope = await this.#send({
      nonce,
      cursor: this.#cursor,
      tablesDigest: this.#tablesDigest,
      personIds: this.#staleIds.slice(0, MAX_PEOPLE_PER_SYNC),
      status: hasStatus ? { url: this.url, appliedSeq, snapshotExpiresAt } : undefined,
      isStalled: this.#isStalled,
      events: upload.events,
      rows: upload.rows,
      results,
    })
    this.#isStalled = true
    const response = decryptEnvelope(this.#replica.getState().pairing!, nonce, envelope)
    this.#replica.controllerClock.synchronize(requestedAt, response)
    await this.#outbox.acknowledge(upload)
    if (response.format !== siteMigrator.latestVersion)
      throw new InputError(
        `The server has database format ${response.format}, and this controller ${siteMigrator.latestVersion}. Install the same version of facespace on both.`,
      )
    if (hasStatus) this.#nextStatusAt = startedAt + STATUS_INTERVAL_MS
    const hasChanges = await this.#applyResponse(response, snapshotExpiresAt)
    this.#isStalled = false
    this.#appliedAt = startedAt
    // Confirm at once, so that staff are not shown a change as missed.
    if (hasChanges && this.isComplete) this.requestStatus()
    return {
      commands: response.commands,
      hasDoorChanges: response.tables !== undefined,
      hasMore: hasChanges || upload.events.length === MAX_EVENTS_PER_SYNC,
    }
  }

  /** Makes the next exchange report the status. */
  requestStatus(): void {
    this.#nextStatusAt = 0
  }

  /** Erases every person and the site's keys. Doors and kiosks stay, so that attempts are still refused and logged. */
  async discardSnapshot(): Promise<void> {
    if (this.#replica.getState().macKeys === undefined) return
    ;[this.#cursor, this.#tablesDigest, this.#staleIds] = [undefined, undefined, []]
    await this.#replica.writeState({ cursor: undefined, macKeys: undefined }, async (trx) => {
      await expireSnapshot(trx)
      await deleteAllPeople(trx)
    })
    await this.#replica.scrub()
  }

  /** Returns whether the snapshot's rows changed. Only a complete snapshot is renewed. */
  async #applyResponse(response: SyncResponse, oldExpiry: number): Promise<boolean> {
    const { cursor, tables, people, isReset, receivedAt, lifetimeMs } = response
    const staleIds = new Set([...response.stalePersonIds, ...(isReset ? [] : this.#staleIds)]).difference(
      new Set(people.ids),
    )
    const hasChanges = isReset || tables !== undefined || people.ids.length > 0
    const snapshotExpiresAt =
      staleIds.size === 0 ? receivedAt + lifetimeMs : Math.min(oldExpiry, receivedAt + lifetimeMs)
    const isRenewalDue =
      snapshotExpiresAt < oldExpiry ||
      snapshotExpiresAt - oldExpiry > Math.min(MAX_RENEWAL_INTERVAL_MS, lifetimeMs / 10)
    if (hasChanges || isRenewalDue) {
      const change = {
        cursor: staleIds.size === 0 ? cursor : undefined,
        ...(tables && { macKeys: tables.macKeys }),
      }
      await this.#replica.writeState(change, async (trx) => {
        await applyUpdate(this.#replica, trx, response)
        await trx.updateTable('site').set({ snapshotExpiresAt }).execute()
      })
      if (hasChanges) await this.#replica.scrub()
      if (isRenewalDue) this.requestStatus()
    }
    if (isReset) this.#outbox.resendRows()
    ;[this.#cursor, this.#tablesDigest, this.#staleIds] = [
      cursor,
      tables?.digest ?? this.#tablesDigest,
      [...staleIds],
    ]
    return hasChanges
  }
}
