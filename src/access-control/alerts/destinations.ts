/** The webhooks and e-mail addresses that receive alerts. */
import { randomBytes, randomUUID } from 'node:crypto'
import { ServiceError } from '../../core/index.ts'
import { isLoopback } from '../../platform/node/index.ts'
import { ALARM_KINDS, ALARM_TITLES } from '../alarms/kinds.ts'
import { recordEvent } from '../audit/record.ts'
import type { Actor, Database, Site } from '../context.ts'
import { requirePermission } from '../policy/permissions.ts'
import { decryptJson, encryptJson } from '../storage/integrations.ts'
import type { Tables } from '../storage/schema.ts'
import { composeAlert } from './message.ts'
import {
  type AlertDestination,
  type AlertDestinationList,
  type DestinationConfig,
  type DestinationInput,
  destinationInputSchema,
} from './schemas.ts'
import { enqueueAlertMail, postWebhook, recordDeliveryResult } from './send.ts'

type DestinationRow = Tables['alertDestinations']

const MAX_DESTINATIONS = 50

export const decryptDestination = (
  site: Site,
  { id, config }: Pick<DestinationRow, 'id' | 'config'>,
): DestinationConfig => decryptJson(site, config, `alert destination:${id}`)

/** A webhook's path may hold a token, and an e-mail address names a person, so the log gets only the host. */
function toAuditDetail(id: string, config: DestinationConfig): Record<string, unknown> {
  const host = config.kind === 'webhook' ? new URL(config.url).host : config.to.split('@').at(-1)
  return { destinationId: id, kind: config.kind, host, includeNames: config.includeNames }
}

async function requireDestination(db: Database, id: string): Promise<DestinationRow> {
  const row = await db.selectFrom('alertDestinations').selectAll().where('id', '=', id).executeTakeFirst()
  if (row) return row
  throw new ServiceError('not-found', 'There is no such alert destination. It may have been removed.')
}

export async function listAlertDestinations(site: Site, actor: Actor): Promise<AlertDestinationList> {
  requirePermission(actor, 'integrations:manage')
  const rows = await site.db
    .selectFrom('alertDestinations')
    .selectAll()
    .select((eb) =>
      eb
        .selectFrom('alertDeliveries')
        .select(eb.fn.countAll().as('n'))
        .whereRef('destinationId', '=', 'alertDestinations.id')
        .where('dueAt', 'is not', null)
        .as('pendingCount'),
    )
    .orderBy('createdAt')
    .execute()
  const items = rows.map(({ id, config, lastSuccessAt, lastError, pendingCount }) => {
    const { secret: _, ...settings } = decryptDestination(site, { id, config })
    return { ...settings, id, lastSuccessAt, lastError, pendingCount: Number(pendingCount) }
  })
  return { items, alarmKinds: ALARM_KINDS.map((kind) => ({ kind, title: ALARM_TITLES[kind] })) }
}

/** A webhook's signing secret is returned only here. */
export async function addAlertDestination(
  site: Site,
  actor: Actor,
  input: DestinationInput,
): Promise<AlertDestination> {
  requirePermission(actor, 'integrations:manage')
  const config = { ...destinationInputSchema.parse(input), secret: `whsec_${randomBytes(32).toBase64()}` }
  if (config.kind === 'webhook' && config.includeNames) {
    const { protocol, hostname } = new URL(config.url)
    if (protocol === 'http:' && !isLoopback(hostname.replace(/^\[|\]$/g, '')))
      throw new ServiceError(
        'invalid',
        'Names would cross the network unencrypted. Give an https:// address, or turn includeNames off.',
      )
  }
  return site.write(async (trx) => {
    if ((await trx.selectFrom('alertDestinations').select('id').execute()).length >= MAX_DESTINATIONS)
      throw new ServiceError('invalid', `A site can have at most ${MAX_DESTINATIONS} alert destinations.`)
    const id = randomUUID()
    await trx
      .insertInto('alertDestinations')
      .values({ id, config: encryptJson(site, config, `alert destination:${id}`), createdAt: site.clock() })
      .execute()
    await recordEvent(site, trx, {
      kind: 'alert-destination.added',
      actor,
      detail: toAuditDetail(id, config),
    })
    return { ...config, id, lastSuccessAt: null, lastError: null, pendingCount: 0 }
  })
}

/** Also discards its undelivered alerts. */
export async function removeAlertDestination(site: Site, actor: Actor, id: string): Promise<void> {
  requirePermission(actor, 'integrations:manage')
  await site.write(async (trx) => {
    const detail = toAuditDetail(id, decryptDestination(site, await requireDestination(trx, id)))
    await trx.deleteFrom('alertDestinations').where('id', '=', id).execute()
    await recordEvent(site, trx, { kind: 'alert-destination.removed', actor, detail })
  })
}

/** Sends a test alert now. A webhook's is not retried. */
export async function testAlertDestination(
  site: Site,
  actor: Actor,
  id: string,
): Promise<{ error: string | null }> {
  requirePermission(actor, 'integrations:manage')
  const config = decryptDestination(site, await requireDestination(site.db, id))
  const alert = await composeAlert(site.db, [], false, site.clock())
  const webhookError =
    config.kind === 'webhook' ? await postWebhook(config, randomUUID(), alert, site.clock()) : null
  return site.write(async (trx) => {
    const error = config.kind === 'email' ? await enqueueAlertMail(site, trx, config.to, alert) : webhookError
    await recordDeliveryResult(site, trx, id, error)
    return { error }
  })
}
