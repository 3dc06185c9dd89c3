/** The settings of external services. They contain credentials, so each is stored as encrypted JSON. */
import type { Database, Site, Transaction } from '../context.ts'
import type { Tables } from './schema.ts'

type IntegrationName = Tables['integrations']['name']

export const encryptJson = (site: Site, value: unknown, associatedData: string): Uint8Array =>
  site.keys.encrypt(Buffer.from(JSON.stringify(value)), associatedData)

export const decryptJson = <T>(site: Site, ciphertext: Uint8Array, associatedData: string): T =>
  JSON.parse(new TextDecoder().decode(site.keys.decrypt(ciphertext, associatedData)))

export async function readIntegration<T>(
  site: Site,
  db: Database,
  name: IntegrationName,
): Promise<T | undefined> {
  const row = await db.selectFrom('integrations').select('config').where('name', '=', name).executeTakeFirst()
  return row && decryptJson<T>(site, row.config, `integration ${name}`)
}

/** Replaces the settings of `name`, or deletes them if `value` is undefined. */
export async function writeIntegration(
  site: Site,
  trx: Transaction,
  name: IntegrationName,
  value: object | undefined,
): Promise<void> {
  await trx.deleteFrom('integrations').where('name', '=', name).execute()
  if (!value) return
  await trx
    .insertInto('integrations')
    .values({ name, config: encryptJson(site, value, `integration ${name}`) })
    .execute()
}
