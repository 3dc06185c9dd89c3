import { ServiceError } from '../../../core/index.ts'
import { recordEvent } from '../../audit/record.ts'
import type { Actor, Database, Site, Transaction } from '../../context.ts'
import { requirePermission } from '../../policy/permissions.ts'
import { readIntegration, writeIntegration } from '../../storage/integrations.ts'
import { parseInput } from '../schemas.ts'
import { discoverProvider, formatProviderError } from './provider.ts'
import { type OidcConfig, type OidcInput, oidcInputSchema, type OidcSettings } from './schemas.ts'

export const readOidcConfig = (site: Site, db: Database): Promise<OidcConfig | undefined> =>
  readIntegration(site, db, 'oidc')

/** The provider's display name, if there is a provider. The sign-in page shows it to anyone. */
export async function getOidcName(site: Site): Promise<string | undefined> {
  return (await readOidcConfig(site, site.db))?.name
}

function redactConfig(config: OidcConfig | undefined): OidcSettings {
  if (!config) return { oidc: null }
  const { clientSecret, ...publicFields } = config
  return { oidc: { ...publicFields, hasClientSecret: Boolean(clientSecret) } }
}

export async function getOidcSettings(site: Site, actor: Actor): Promise<OidcSettings> {
  requirePermission(actor, 'accounts:manage')
  return redactConfig(await readOidcConfig(site, site.db))
}

/** Keeps the stored secret only for the same issuer, so that an edit cannot send it to another host. */
function resolveClientSecret(edited: OidcConfig, stored: OidcConfig | undefined): string | undefined {
  if (edited.clientSecret !== undefined || !stored?.clientSecret) return edited.clientSecret
  if (edited.issuer === stored.issuer) return stored.clientSecret
  throw new ServiceError('invalid', 'The issuer has changed. Enter the client secret again.')
}

/** Also ends every session that began at the provider, because its role came from the previous settings. */
async function replaceConfig(site: Site, trx: Transaction, config: OidcConfig | undefined): Promise<void> {
  await writeIntegration(site, trx, 'oidc', config)
  const accountIds = trx.selectFrom('accounts').select('id').where('oidcSubject', 'is not', null)
  await trx.deleteFrom('sessions').where('accountId', 'in', accountIds).execute()
}

/** Saves nothing unless the issuer's discovery document is valid. */
export async function setOidcSettings(site: Site, actor: Actor, input: OidcInput): Promise<OidcSettings> {
  requirePermission(actor, 'accounts:manage')
  const edited = parseInput(oidcInputSchema, input)
  await discoverProvider(edited).catch((error: unknown) => {
    throw new ServiceError(
      'invalid',
      `Cannot read the provider's configuration at ${edited.issuer}: ${formatProviderError(error)}.`,
    )
  })
  return site.write(async (trx) => {
    const config = { ...edited, clientSecret: resolveClientSecret(edited, await readOidcConfig(site, trx)) }
    await replaceConfig(site, trx, config)
    const { issuer, clientId, groupsClaim, roleGroups } = config
    await recordEvent(site, trx, {
      kind: 'oidc.configured',
      actor,
      detail: { issuer, clientId, groupsClaim, roleGroups },
    })
    return redactConfig(config)
  })
}

export async function removeOidcSettings(site: Site, actor: Actor): Promise<void> {
  requirePermission(actor, 'accounts:manage')
  await site.write(async (trx) => {
    await replaceConfig(site, trx, undefined)
    await recordEvent(site, trx, { kind: 'oidc.removed', actor })
  })
}
