import { ServiceError } from '../../core/index.ts'
import { parseInput } from '../accounts/schemas.ts'
import { recordEvent } from '../audit/record.ts'
import type { Actor, Database, Site } from '../context.ts'
import { requirePermission } from '../policy/permissions.ts'
import { getSettings } from '../policy/settings.ts'
import { readIntegration, writeIntegration } from '../storage/integrations.ts'
import {
  type MailSettings,
  type MailTest,
  type MailTestResult,
  mailTestSchema,
  type SmtpConfig,
  type SmtpInput,
  smtpInputSchema,
} from './schemas.ts'
import { createSmtpClient } from './smtp.ts'

export const readSmtpConfig = (site: Site, db: Database): Promise<SmtpConfig | undefined> =>
  readIntegration(site, db, 'smtp')

export async function requireSmtpConfig(site: Site, db: Database): Promise<SmtpConfig> {
  const config = await readSmtpConfig(site, db)
  if (config) return config
  throw new ServiceError(
    'conflict',
    'No mail server is configured. An administrator can add one in Settings.',
  )
}

function redactConfig(config: SmtpConfig | undefined): MailSettings {
  if (!config) return { smtp: null }
  const { password, ...publicFields } = config
  return { smtp: { ...publicFields, hasPassword: Boolean(password) } }
}

export async function getMailSettings(site: Site, actor: Actor): Promise<MailSettings> {
  requirePermission(actor, 'integrations:manage')
  return redactConfig(await readSmtpConfig(site, site.db))
}

/** Keeps the stored password only for the same endpoint, so that an edit cannot send it to another host. */
function resolvePassword(edited: SmtpConfig, stored: SmtpConfig | undefined): string | undefined {
  if (!edited.username) return undefined
  if (edited.password !== undefined || !stored?.password) return edited.password
  const endpointFields = ['host', 'port', 'security', 'ca'] as const
  if (endpointFields.every((field) => (edited[field] || '') === (stored[field] || ''))) return stored.password
  throw new ServiceError(
    'invalid',
    "The mail server's address or certificate has changed. Enter its password again.",
  )
}

export async function setMailSettings(site: Site, actor: Actor, input: SmtpInput): Promise<MailSettings> {
  requirePermission(actor, 'integrations:manage')
  const edited = parseInput(smtpInputSchema, input)
  return site.write(async (trx) => {
    const config = { ...edited, password: resolvePassword(edited, await readSmtpConfig(site, trx)) }
    await writeIntegration(site, trx, 'smtp', config)
    const { host, port, security } = config
    await recordEvent(site, trx, { kind: 'mail.configured', actor, detail: { host, port, security } })
    return redactConfig(config)
  })
}

/** Also discards the outbox. */
export async function removeMailSettings(site: Site, actor: Actor): Promise<void> {
  requirePermission(actor, 'integrations:manage')
  await site.write(async (trx) => {
    await writeIntegration(site, trx, 'smtp', undefined)
    await trx.deleteFrom('mailOutbox').execute()
    await recordEvent(site, trx, { kind: 'mail.removed', actor })
  })
}

/** Sends one message at once, bypassing the outbox, and returns the mail server's error if there is one. */
export async function sendTestMail(site: Site, actor: Actor, input: MailTest): Promise<MailTestResult> {
  requirePermission(actor, 'integrations:manage')
  const { to } = parseInput(mailTestSchema, input)
  const { name } = await getSettings(site)
  using client = await createSmtpClient(await requireSmtpConfig(site, site.db), name)
  const text = `The entry system of ${name} can send mail.\n`
  const failure = await client.send(crypto.randomUUID(), { to, subject: `Test from ${name}`, text })
  return { sent: !failure, message: failure?.error ?? `The mail server accepted a message for ${to}.` }
}
