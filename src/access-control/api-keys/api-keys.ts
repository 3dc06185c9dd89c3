/** Revocable credentials for programs. A key has either a staff role or one collection, and only its hash is stored. */
import { ServiceError } from '../../core/index.ts'
import { parseInput } from '../accounts/schemas.ts'
import { recordEvent } from '../audit/record.ts'
import type { Actor, Site } from '../context.ts'
import { hashSecret } from '../links.ts'
import { requirePermission } from '../policy/permissions.ts'
import { findOrCreateCollection } from './collections.ts'
import { type ApiKey, type CreatedApiKey, type NewApiKey, newApiKeySchema } from './schemas.ts'

const LAST_USED_INTERVAL_MS = 60_000

export async function createApiKey(site: Site, actor: Actor, input: NewApiKey): Promise<CreatedApiKey> {
  requirePermission(actor, 'api-keys:manage')
  const { role = null, collection = null, name = (role ?? collection)! } = parseInput(newApiKeySchema, input)
  // CompreFace's keys are UUIDs, and its clients may check that. One has 122 random bits.
  const key = crypto.randomUUID()
  return site.write(async (trx) => {
    const collectionId = collection && (await findOrCreateCollection(site, trx, actor, collection))
    const fields = { id: crypto.randomUUID(), name, role, createdAt: site.clock(), lastUsedAt: null }
    await trx
      .insertInto('apiKeys')
      .values({ ...fields, hash: hashSecret(key), collectionId })
      .execute()
    const detail = { apiKeyId: fields.id, name, ...(role ? { role } : { collection }) }
    await recordEvent(site, trx, { kind: 'api-key.created', actor, detail })
    return { ...fields, collection, key }
  })
}

export async function listApiKeys(site: Site, actor: Actor): Promise<{ items: ApiKey[] }> {
  requirePermission(actor, 'api-keys:manage')
  const items = await site.db
    .selectFrom('apiKeys')
    .leftJoin('collections', 'collections.id', 'apiKeys.collectionId')
    .select(['apiKeys.id', 'apiKeys.name', 'role', 'apiKeys.createdAt', 'lastUsedAt'])
    .select('collections.name as collection')
    .orderBy('apiKeys.createdAt')
    .execute()
  return { items }
}

export async function revokeApiKey(site: Site, actor: Actor, id: string): Promise<void> {
  requirePermission(actor, 'api-keys:manage')
  await site.write(async (trx) => {
    const row = await trx.deleteFrom('apiKeys').where('id', '=', id).returning('name').executeTakeFirst()
    if (!row)
      throw new ServiceError('not-found', 'There is no API key with that id. It may have been revoked.')
    await recordEvent(site, trx, { kind: 'api-key.revoked', actor, detail: { apiKeyId: id, name: row.name } })
  })
}

/** Returns undefined unless `key` is a current key of this `kind`. It may write, so call it outside any transaction. */
export async function authenticateApiKey(
  site: Site,
  key: string,
  kind: 'api-key' | 'collection-key',
): Promise<Actor | undefined> {
  const row = await site.db
    .selectFrom('apiKeys')
    .selectAll()
    .where('hash', '=', hashSecret(key))
    .where(kind === 'api-key' ? 'role' : 'collectionId', 'is not', null)
    .executeTakeFirst()
  if (!row) return undefined
  const { id, role, collectionId, lastUsedAt } = row
  if (site.clock() - (lastUsedAt ?? 0) >= LAST_USED_INTERVAL_MS) {
    await site.write((trx) =>
      trx.updateTable('apiKeys').set({ lastUsedAt: site.clock() }).where('id', '=', id).execute(),
    )
  }
  return kind === 'api-key' ? { kind, id, role: role! } : { kind, id, collectionId: collectionId! }
}
