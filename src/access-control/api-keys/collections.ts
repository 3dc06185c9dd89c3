/** The administration of the recognition API's collections. Their subjects are unrelated to the site's people. */
import { type CollectionStore, deleteAllSubjects, requireCollection } from '../../collections/index.ts'
import { recordEvent } from '../audit/record.ts'
import type { Actor, Site, Transaction } from '../context.ts'
import { requirePermission } from '../policy/permissions.ts'
import type { Collection } from './schemas.ts'

/** The site's tables include the collections', but Kysely's types are invariant. */
export const toCollectionStore = (site: Site): CollectionStore => site as unknown as CollectionStore

export async function findOrCreateCollection(
  site: Site,
  trx: Transaction,
  actor: Actor,
  name: string,
): Promise<string> {
  const existing = await trx
    .selectFrom('collections')
    .select('id')
    .where('name', '=', name)
    .executeTakeFirst()
  if (existing) return existing.id
  const id = crypto.randomUUID()
  await trx
    .insertInto('collections')
    .values({ id, name, descriptor: null, exampleCount: 0, revision: 0, createdAt: site.clock() })
    .execute()
  await recordEvent(site, trx, { kind: 'collection.created', actor, detail: { collectionId: id, name } })
  return id
}

export async function listCollections(site: Site, actor: Actor): Promise<{ items: Collection[] }> {
  requirePermission(actor, 'api-keys:manage')
  return { items: await site.db.selectFrom('collections').selectAll().orderBy('name').execute() }
}

/** Revokes the collection's keys, and erases its subjects. */
export async function deleteCollection(site: Site, actor: Actor, id: string): Promise<void> {
  requirePermission(actor, 'api-keys:manage')
  const store = toCollectionStore(site)
  const { name } = await requireCollection(store.db, id)
  await site.write((trx) => trx.deleteFrom('apiKeys').where('collectionId', '=', id).execute())
  await deleteAllSubjects(store, id)
  await site.write(async (trx) => {
    await trx.deleteFrom('collections').where('id', '=', id).execute()
    await recordEvent(site, trx, { kind: 'collection.deleted', actor, detail: { collectionId: id, name } })
  })
  await site.scrub()
}
