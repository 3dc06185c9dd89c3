/** Records the rows that a decision changes, and restores them. */
import { type RawBuilder, sql } from 'kysely'
import { findOrInsertPerson } from './people.ts'
import type { AlbumTables, AlbumTransaction, FaceRow, PersonRow } from './schema.ts'
import { toIdList } from './store.ts'

const MAX_UNDO_STEPS = 200

/** Stored as JSON in `undo_log`, and so part of the file format. */
export interface Snapshot {
  readonly faces: Pick<FaceRow, 'id' | 'person_id' | 'status' | 'has_xmp_conflict'>[]
  readonly people: PersonRow[]
  /** Every exclusion of those faces and people. */
  readonly exclusions: AlbumTables['exclusions'][]
  readonly createdPersonIds: number[]
}

const matchExclusions = ({ faces, people }: Pick<Snapshot, 'faces' | 'people'>): RawBuilder<boolean> =>
  sql<boolean>`face_id in ${toIdList(faces.map(({ id }) => id))} or person_id in ${toIdList(people.map(({ id }) => id))}`

/** Captures the faces `faceIds`, and the people `personIds` or who have one of those faces, with all their faces. */
export async function takeSnapshot(
  trx: AlbumTransaction,
  faceIds: readonly number[],
  personIds: readonly number[],
): Promise<Snapshot> {
  const owners = trx.selectFrom('faces').select('person_id').where('id', 'in', toIdList(faceIds))
  const people = await trx
    .selectFrom('people')
    .selectAll()
    .where((eb) =>
      eb('id', 'in', toIdList(personIds)).or('id', 'in', owners.$castTo<{ person_id: number }>()),
    )
    .execute()
  const faces = await trx
    .selectFrom('faces')
    .select(['id', 'person_id', 'status', 'has_xmp_conflict'])
    .where((eb) =>
      eb('id', 'in', toIdList(faceIds)).or('person_id', 'in', toIdList(people.map(({ id }) => id))),
    )
    .execute()
  const exclusions = await trx
    .selectFrom('exclusions')
    .selectAll()
    .where(matchExclusions({ faces, people }))
    .execute()
  return { faces, people, exclusions, createdPersonIds: [] }
}

export async function pushUndoStep(
  trx: AlbumTransaction,
  description: string,
  snapshot: Snapshot,
): Promise<void> {
  const { id } = await trx
    .insertInto('undo_log')
    .values({ description, snapshot: JSON.stringify(snapshot) })
    .returning('id')
    .executeTakeFirstOrThrow()
  await trx
    .deleteFrom('undo_log')
    .where('id', '<=', id - MAX_UNDO_STEPS)
    .execute()
}

/** A scan may have imported a name that belonged to a person who has now lost it. */
async function reattachImportedFaces(trx: AlbumTransaction): Promise<void> {
  const faces = await trx
    .selectFrom('faces')
    .leftJoin('people', 'people.id', 'person_id')
    .select(['faces.id', 'xmp_name'])
    .where('status', '=', 'imported')
    .where('name', 'is', null)
    .execute()
  for (const { id, xmp_name: name } of faces) {
    const values = name
      ? { person_id: (await findOrInsertPerson(trx, name)).id }
      : { status: 'automatic' as const }
    await trx.updateTable('faces').set(values).where('id', '=', id).execute()
  }
}

/** Reverts the last decision, and returns its description. Rows that a scan has since deleted stay deleted. */
export async function popUndoStep(trx: AlbumTransaction): Promise<string | null> {
  const step = await trx.selectFrom('undo_log').selectAll().orderBy('id', 'desc').limit(1).executeTakeFirst()
  if (!step) return null
  const snapshot: Snapshot = JSON.parse(step.snapshot)
  await trx.deleteFrom('undo_log').where('id', '=', step.id).execute()
  await trx.deleteFrom('people').where('id', 'in', toIdList(snapshot.createdPersonIds)).execute()
  for (const person of snapshot.people) {
    await trx
      .insertInto('people')
      .values(person)
      .onConflict((conflict) => conflict.doUpdateSet(person))
      .execute()
  }
  await sql`
    update faces set person_id = value ->> 'person_id', status = value ->> 'status',
      has_xmp_conflict = value ->> 'has_xmp_conflict'
    from json_each(${JSON.stringify(snapshot.faces)}) as saved where faces.id = value ->> 'id'`.execute(trx)
  await trx.deleteFrom('exclusions').where(matchExclusions(snapshot)).execute()
  await sql`
    insert into exclusions select faces.id, people.id from json_each(${JSON.stringify(snapshot.exclusions)})
    join faces on faces.id = value ->> 'face_id' join people on people.id = value ->> 'person_id'`.execute(
    trx,
  )
  await reattachImportedFaces(trx)
  return step.description
}
