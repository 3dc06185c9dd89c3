import { Mutex } from 'async-mutex'
import type { Database, Site, Transaction } from '../../context.ts'
import { readDeviceState } from '../door-state.ts'
import { LEADER_LEASE_MS } from '../leader-lease.ts'
import { type Observation, recordObservation } from './contacts.ts'

/** Bounds memory during a database outage. The oldest observations are dropped. */
const MAX_LENGTH = 10_000
const MAX_BATCH_LENGTH = 100
const STANDBY_RETENTION_MS = 2 * LEADER_LEASE_MS
/** The assumed difference between the times at which two servers receive one message. */
const ARRIVAL_TOLERANCE_MS = 250

interface Entry extends Observation {
  /** Whether another server has been the leader since its arrival, and may have recorded it. */
  isStandby: boolean
}

/**
 * The changes of contacts and exit buttons that await recording. It outlasts a database outage, and lets a standby
 * server record what happened between the leader's death and its own election.
 */
export class ObservationQueue {
  readonly #site: Site
  readonly #flushMutex = new Mutex()
  #entries: Entry[] = []

  constructor(site: Site) {
    this.#site = site
  }

  add(observation: Observation, isStandby: boolean): void {
    if (this.#entries.push({ ...observation, isStandby }) > MAX_LENGTH) this.#entries.shift()
  }

  /** For a standby server: keeps each device's latest state, and whatever a dead leader can have missed. */
  trim(): void {
    const latest = new Map(this.#entries.map((entry) => [entry.device.id, entry]))
    for (const entry of this.#entries) entry.isStandby = true
    const cutoff = this.#site.clock() - STANDBY_RETENTION_MS
    this.#entries = this.#entries.filter(
      (entry) => entry.at >= cutoff || latest.get(entry.device.id) === entry,
    )
  }

  removeDevice(deviceId: string): void {
    this.#entries = this.#entries.filter(({ device }) => device.id !== deviceId)
  }

  /** Records the entries in order, unless `isFenced`. Returns whether it recorded any. */
  async flush(isFenced: (db: Database) => Promise<boolean>): Promise<boolean> {
    return this.#flushMutex.runExclusive(() => this.#recordEntries(isFenced))
  }

  async #recordEntries(isFenced: (db: Database) => Promise<boolean>): Promise<boolean> {
    const hasEntries = this.#entries.length > 0
    while (this.#entries.length > 0) {
      const batch = this.#entries.slice(0, MAX_BATCH_LENGTH)
      const isRecorded = await this.#site.write(async (trx) => {
        if (await isFenced(trx)) return false
        const duplicates = await this.#findDuplicates(trx, batch)
        for (const entry of batch) if (!duplicates.has(entry)) await recordObservation(this.#site, trx, entry)
        return true
      })
      if (!isRecorded) return false
      this.#entries = this.#entries.filter((entry) => !batch.includes(entry))
    }
    return hasEntries
  }

  /** The entries of `batch` that the previous leader recorded. A device's final level is idempotent, so it is kept. */
  async #findDuplicates(trx: Transaction, batch: readonly Entry[]): Promise<Set<Entry>> {
    const duplicates = new Set<Entry>()
    for (const entry of batch.filter(({ isStandby }) => isStandby)) {
      const { changedAt } = await readDeviceState(trx, entry.device.id)
      const isFinalLevel =
        entry.level !== 'pulse' &&
        entry === this.#entries.findLast(({ device }) => device.id === entry.device.id)
      if (changedAt && entry.at < changedAt + (isFinalLevel ? -1 : 1) * ARRIVAL_TOLERANCE_MS)
        duplicates.add(entry)
    }
    return duplicates
  }
}
