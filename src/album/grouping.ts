/** Runs the clustering on the faces of an index. */
import { sql } from 'kysely'
import { findNeighbors } from '../platform/node/index.ts'
import { type ClusterFace, clusterFaces } from '../recognition/index.ts'
import type { AlbumDatabase, AlbumTransaction } from './schema.ts'
import { type AlbumStore, readSettings, toIdList } from './store.ts'

export interface StoredFace extends ClusterFace {
  readonly id: number
}

/** The faces that have an embedding and are not dismissed, in the order in which they were found. */
export async function loadStoredFaces(db: AlbumDatabase): Promise<StoredFace[]> {
  const rows = await db
    .selectFrom(['faces', 'settings'])
    .innerJoin('embeddings', 'face_id', 'id')
    .select(['id', 'file_id', 'time', 'is_poor', 'person_id', 'is_compared', 'vector', 'embedding_model'])
    .where('status', '!=', 'dismissed')
    .orderBy('id')
    .execute()
  const exclusions = Map.groupBy(
    await db.selectFrom('exclusions').selectAll().execute(),
    ({ face_id }) => face_id,
  )
  return rows.map((row) => ({
    id: row.id,
    embedding: { descriptor: row.embedding_model!, vector: row.vector },
    imageKey: row.time === null ? row.file_id : `${row.file_id}@${row.time}`,
    isPoor: row.is_poor === 1,
    groupId: row.person_id ?? undefined,
    excludedGroupIds: exclusions.get(row.id)?.map(({ person_id }) => person_id),
    isCompared: row.is_compared === 1,
  }))
}

interface Grouping {
  readonly decisionCount: number
  readonly confirmedIds: ReadonlySet<number>
  readonly clusters: StoredFace[][]
}

async function computeGrouping(db: AlbumDatabase): Promise<Grouping> {
  const { decision_count: decisionCount } = await readSettings(db)
  const confirmed = await db.selectFrom('people').select('id').where('is_confirmed', '=', 1).execute()
  const confirmedIds = new Set(confirmed.map(({ id }) => id))
  const clusters = clusterFaces(await loadStoredFaces(db), { confirmedIds, findNeighbors })
  return { decisionCount, confirmedIds, clusters }
}

async function saveGrouping(trx: AlbumTransaction, { confirmedIds, clusters }: Grouping): Promise<void> {
  for (const faces of clusters) {
    const groupIds = [...new Set(faces.flatMap(({ groupId }) => groupId ?? []))]
    const newFaceIds = faces.filter(({ groupId }) => groupId === undefined).map(({ id }) => id)
    if (groupIds.length + newFaceIds.length < 2) continue
    const personId =
      groupIds.find((id) => confirmedIds.has(id)) ??
      groupIds[0] ??
      (await trx.insertInto('people').defaultValues().returning('id').executeTakeFirstOrThrow()).id
    const update = trx.updateTable('faces').set({ person_id: personId })
    await update.where('id', 'in', toIdList(newFaceIds)).execute()
    for (const mergedId of groupIds.filter((id) => id !== personId)) {
      await update.where('person_id', '=', mergedId).execute()
      await trx.deleteFrom('people').where('id', '=', mergedId).execute()
    }
  }
  await trx.updateTable('faces').set({ is_compared: 1 }).where('is_compared', '=', 0).execute()
}

/** Removes automatic groups with one face or only poor ones, and other groups that nothing refers to. */
async function removeObsoleteGroups(trx: AlbumTransaction): Promise<void> {
  await sql`
    delete from people where iif(
      is_confirmed,
      not exists (select 1 from faces where person_id = people.id)
        and not exists (select 1 from exclusions where person_id = people.id),
      (select count(*) < 2 or min(is_poor) from faces where person_id = people.id)
    )`.execute(trx)
}

/** Clusters the faces that are new or have been released, if there are any. */
export async function updateGroups(store: AlbumStore): Promise<void> {
  await store.write(removeObsoleteGroups)
  const uncompared = store.db.selectFrom('faces').select('id').where('is_compared', '=', 0).limit(1)
  if (!(await uncompared.executeTakeFirst())) return
  // Computed outside the transaction, so that a user's decisions do not wait. One that is made meanwhile invalidates it.
  const grouping = await computeGrouping(store.db)
  await store.write(async (trx) => {
    const isCurrent = (await readSettings(trx)).decision_count === grouping.decisionCount
    await saveGrouping(trx, isCurrent ? grouping : await computeGrouping(trx))
  })
}
