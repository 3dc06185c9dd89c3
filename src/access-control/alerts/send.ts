import { Webhook } from 'standardwebhooks'
import type { Site, Transaction } from '../context.ts'
import { enqueueMail } from '../mail/outbox.ts'
import { type Alert, formatAlertMail } from './message.ts'

export const WEBHOOK_TIMEOUT_MS = 10_000

/**
 * Posts `alert` once, signed as Standard Webhooks specifies. Returns the reason for a failure, or null. The reason
 * never contains `url`, which may hold a token, or the response's body.
 */
export async function postWebhook(
  { url, secret }: { url: string; secret: string },
  messageId: string,
  alert: Alert,
  time: number,
  signal?: AbortSignal,
): Promise<string | null> {
  const body = JSON.stringify(alert)
  try {
    const response = await fetch(url, {
      method: 'POST',
      body,
      headers: {
        'content-type': 'application/json',
        'webhook-id': messageId,
        'webhook-timestamp': String(Math.floor(time / 1000)),
        'webhook-signature': new Webhook(secret).sign(messageId, new Date(time), body),
      },
      redirect: 'manual',
      signal: AbortSignal.any([AbortSignal.timeout(WEBHOOK_TIMEOUT_MS), ...(signal ? [signal] : [])]),
    })
    await response.body?.cancel()
    return response.ok ? null : `The receiver responded with HTTP ${response.status}.`
  } catch (error) {
    const { name, cause } = error as Error & { cause?: { code?: string } }
    if (name === 'TimeoutError') return `The receiver did not respond within ${WEBHOOK_TIMEOUT_MS / 1000} s.`
    return `The connection failed (${cause?.code ?? name}). Check the address, its certificate and the network.`
  }
}

/** Passes `alert` to the outbox, which has its own retries. Returns the reason for a failure, or null. */
export async function enqueueAlertMail(
  site: Site,
  trx: Transaction,
  to: string,
  alert: Alert,
): Promise<string | null> {
  return (await enqueueMail(site, trx, [formatAlertMail(to, alert)]))
    ? null
    : 'No mail server is set. Add one under Settings.'
}

export async function recordDeliveryResult(
  site: Site,
  trx: Transaction,
  destinationId: string,
  error: string | null,
): Promise<void> {
  await trx
    .updateTable('alertDestinations')
    .set({ lastError: error, ...(error === null && { lastSuccessAt: site.clock() }) })
    .where('id', '=', destinationId)
    .execute()
}
