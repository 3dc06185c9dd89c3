import { randomUUID } from 'node:crypto'
import type { Database, Site } from '../context.ts'

/** How long the doors are unsupervised after the leader dies. */
export const LEADER_LEASE_MS = 6000
const RENEWAL_INTERVAL_MS = 2000
const NAME = 'devices'

/** Elects the one server that polls relays, records contacts and renews scheduled unlocks. */
export class LeaderLease {
  readonly #site: Site
  readonly #holder = randomUUID()
  #wasAcquired = false

  constructor(site: Site) {
    this.#site = site
  }

  /** Acquires or renews the lease, and returns whether this process holds it. */
  async acquire(): Promise<boolean> {
    const status = await this.#getStatus(this.#site.db)
    if (status !== 'available') return status === 'held'
    return this.#site.write(async (trx) => {
      if ((await this.#getStatus(trx)) === 'taken') return false
      const lease = { holder: this.#holder, expiresAt: this.#site.clock() + LEADER_LEASE_MS }
      await trx
        .insertInto('leases')
        .values({ name: NAME, ...lease })
        .onConflict((on) => on.column('name').doUpdateSet(lease))
        .execute()
      return (this.#wasAcquired = true)
    })
  }

  /** A fencing check for a transaction: a process that was paused may have lost the lease without noticing. */
  async isTaken(db: Database): Promise<boolean> {
    return (await this.#getStatus(db)) === 'taken'
  }

  async release(): Promise<void> {
    if (this.#wasAcquired)
      await this.#site.write((trx) => trx.deleteFrom('leases').where('holder', '=', this.#holder).execute())
  }

  async #getStatus(db: Database): Promise<'held' | 'taken' | 'available'> {
    const lease = await db.selectFrom('leases').selectAll().where('name', '=', NAME).executeTakeFirst()
    const remainingMs = (lease?.expiresAt ?? 0) - this.#site.clock()
    // A lease far in the future was written before the clock was set back.
    if (remainingMs <= 0 || remainingMs > 3 * LEADER_LEASE_MS) return 'available'
    if (lease?.holder !== this.#holder) return 'taken'
    return remainingMs > LEADER_LEASE_MS - RENEWAL_INTERVAL_MS ? 'held' : 'available'
  }
}
