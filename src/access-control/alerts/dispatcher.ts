import { recordEvent } from '../audit/record.ts'
import type { Site, Transaction } from '../context.ts'
import { updateLockdownAlarms } from '../health/lockdown-alarms.ts'
import { PeriodicTask } from '../periodic-task.ts'
import type { Tables } from '../storage/schema.ts'
import { decryptDestination } from './destinations.ts'
import { type Alert, composeAlert } from './message.ts'
import { queueAlerts } from './queue.ts'
import { enqueueAlertMail, postWebhook, recordDeliveryResult, WEBHOOK_TIMEOUT_MS } from './send.ts'

type Delivery = Tables['alertDeliveries']

const POLL_INTERVAL_MS = 1000
/** Another server retries after this long if the sender dies. */
const CLAIM_MS = 2 * WEBHOOK_TIMEOUT_MS
/** Ten attempts in about 22 hours. */
const RETRY_DELAYS_MS = [5, 30, 120, 600, 1800, 3600, 10_800, 21_600, 43_200].map((seconds) => seconds * 1000)

async function finishAttempt(
  site: Site,
  trx: Transaction,
  { id, destinationId, attemptCount }: Delivery,
  error: string | null,
): Promise<void> {
  const delayMs = error === null ? undefined : RETRY_DELAYS_MS[attemptCount]
  await trx
    .updateTable('alertDeliveries')
    .set({ attemptCount: attemptCount + 1, dueAt: delayMs === undefined ? null : site.clock() + delayMs })
    .where('id', '=', id)
    .execute()
  await recordDeliveryResult(site, trx, destinationId, error)
  if (error !== null && delayMs === undefined)
    await recordEvent(site, trx, {
      kind: 'alert.undelivered',
      actor: { kind: 'system' },
      detail: { destinationId, message: error },
    })
}

/** Claims the delivery `id` if it is still due. E-mail is finished within `trx`, and a webhook is returned to be posted. */
async function claimDelivery(
  site: Site,
  trx: Transaction,
  id: string,
): Promise<{ delivery: Delivery; webhook: { url: string; secret: string }; alert: Alert } | undefined> {
  const delivery = await trx
    .selectFrom('alertDeliveries')
    .innerJoin('alertDestinations', 'alertDestinations.id', 'destinationId')
    .selectAll('alertDeliveries')
    .select('config')
    .where('alertDeliveries.id', '=', id)
    .where('dueAt', '<=', site.clock())
    .executeTakeFirst()
  if (!delivery) return undefined
  const config = decryptDestination(site, { id: delivery.destinationId, config: delivery.config })
  const alert = await composeAlert(
    trx,
    JSON.parse(delivery.alarmIds),
    config.includeNames,
    delivery.createdAt,
  )
  // The alarms were deleted with their door.
  if (alert.data.alarms.length === 0)
    return void (await trx.deleteFrom('alertDeliveries').where('id', '=', id).execute())
  if (config.kind === 'email')
    return void (await finishAttempt(
      site,
      trx,
      delivery,
      await enqueueAlertMail(site, trx, config.to, alert),
    ))
  await trx
    .updateTable('alertDeliveries')
    .set({ attemptCount: delivery.attemptCount + 1, dueAt: site.clock() + CLAIM_MS })
    .where('id', '=', id)
    .execute()
  return { delivery, webhook: config, alert }
}

/** Queues and sends alerts. Every server runs one. A webhook can be delivered twice, with the same `webhook-id`. */
export class AlertDispatcher {
  readonly #site: Site
  readonly #onError?: (error: unknown) => void
  readonly #task: PeriodicTask
  readonly #abort = new AbortController()
  /** By destination id, so that a slow receiver gets one request at a time and delays no other. */
  readonly #sending = new Map<string, Promise<void>>()

  constructor(site: Site, onError?: (error: unknown) => void) {
    this.#site = site
    this.#onError = onError
    this.#task = new PeriodicTask(POLL_INTERVAL_MS, () => this.#dispatch(), onError)
  }

  start(): void {
    this.#task.start()
  }

  /** Looks for new alarms now, instead of within a second. */
  refresh(): void {
    this.#task.trigger()
  }

  /** Runs one round to its end, without the timer. */
  async flush(): Promise<void> {
    await this.#dispatch()
    await Promise.all(this.#sending.values())
  }

  async stop(): Promise<void> {
    await this.#task.stop()
    this.#abort.abort()
    await Promise.all(this.#sending.values())
  }

  async #dispatch(): Promise<void> {
    const site = this.#site
    await updateLockdownAlarms(site)
    await queueAlerts(site)
    const due = await site.db
      .selectFrom('alertDeliveries')
      .select(['id', 'destinationId'])
      .where('dueAt', '<=', site.clock())
      .orderBy('attemptCount')
      .orderBy('createdAt')
      .execute()
    for (const { id, destinationId } of due) {
      this.#sending.getOrInsertComputed(destinationId, () =>
        this.#send(id)
          .catch((error: unknown) => this.#onError?.(error))
          .finally(() => this.#sending.delete(destinationId)),
      )
    }
  }

  async #send(id: string): Promise<void> {
    const site = this.#site
    const claim = await site.write((trx) => claimDelivery(site, trx, id))
    if (!claim) return
    const error = await postWebhook(claim.webhook, id, claim.alert, site.clock(), this.#abort.signal)
    await site.write((trx) => finishAttempt(site, trx, claim.delivery, error))
  }
}
