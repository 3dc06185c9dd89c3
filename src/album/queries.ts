/** Reads people, faces and files. The faces of deleted files are never returned. */
import { sql } from 'kysely'
import { ServiceError } from '../core/index.ts'
import type { Box } from '../face/index.ts'
import { sampleEvenly } from '../linalg/index.ts'
import { findNeighbors } from '../platform/node/index.ts'
import { suggestMatches } from '../recognition/index.ts'
import { type AlbumFace, createThumbnail, decodePhoto } from '../workflows/index.ts'
import { loadStoredFaces } from './grouping.ts'
import { getNameKey } from './people.ts'
import type { AlbumDatabase, FaceRow } from './schema.ts'
import { fromPathBytes, readSettings, toIdList } from './store.ts'
import type {
  AlbumPerson,
  AlbumSuggestion,
  AlbumSummary,
  FaceSource,
  IndexedFace,
  IndexedFile,
  NamedAlbum,
  PageOptions,
  PeopleQuery,
} from './types.ts'

const SUGGESTION_SAMPLE_SIZE = 8
/** SQLite's value for no limit. */
const NO_LIMIT = -1

export const getBox = ({ x, y, width, height }: Box): Box => ({ x, y, width, height })

const toAlbumFace = (face: Box & Pick<FaceRow, 'time'>, file: string): AlbumFace => ({
  file,
  box: getBox(face),
  ...(face.time !== null && { time: face.time }),
})

/** `getFileName` maps an absolute path to the name to report. */
export async function readAlbum(
  db: AlbumDatabase,
  getFileName: (path: string) => string,
  hasThumbnails: boolean = false,
): Promise<NamedAlbum> {
  const faces = await db
    .selectFrom('faces')
    .select(['id', 'file_id', 'x', 'y', 'width', 'height', 'time', 'person_id', 'status'])
    .orderBy('file_id')
    .orderBy('id')
    .execute()
  const files = await db
    .selectFrom('files')
    .select(['id', 'path'])
    .where('path', 'is not', null)
    .orderBy('id')
    .execute()
  const fileNames = new Map(files.map(({ id, path }) => [id, getFileName(fromPathBytes(path!))]))
  const people = await db.selectFrom('people').select(['id', 'name']).where('is_hidden', '=', 0).execute()
  const thumbnailRows = hasThumbnails ? await db.selectFrom('thumbnails').selectAll().execute() : []
  const thumbnails = new Map(thumbnailRows.map(({ face_id, jpeg }) => [face_id, jpeg]))
  const facesByPerson = Map.groupBy(
    faces.filter(
      ({ file_id, status }) => fileNames.has(file_id) && status !== 'dismissed' && status !== 'forgotten',
    ),
    (face) => face.person_id,
  )
  const getFaces = (personId: number | null): AlbumFace[] =>
    (facesByPerson.get(personId) ?? []).map((face) => ({
      ...toAlbumFace(face, fileNames.get(face.file_id)!),
      ...(thumbnails.has(face.id) && { thumbnail: thumbnails.get(face.id) }),
    }))
  const groups = people
    .filter(({ id }) => facesByPerson.has(id))
    .map(({ id, name }) => ({ name, faces: getFaces(id) }))
    .toSorted((a, b) => b.faces.length - a.faces.length)
  const idsWithFaces = new Set(
    faces.filter(({ status }) => status !== 'dismissed').map((face) => face.file_id),
  )
  return {
    groups: groups.map((group) => group.faces),
    names: groups.map(({ name }) => name),
    ungrouped: getFaces(null),
    photos: files.length,
    noFace: [...fileNames].filter(([id]) => !idsWithFaces.has(id)).map(([, name]) => name),
  }
}

/** Deleted files are few, so this is faster than a join. */
const IS_IN_EXISTING_FILE = sql<boolean>`file_id not in (select id from files where path is null)`

export async function readSummary(db: AlbumDatabase): Promise<AlbumSummary> {
  const { rows } = await sql<Omit<AlbumSummary, 'embeddingModel'>>`
    select (select count(path) from files) as fileCount,
      (select count(*) from faces where ${IS_IN_EXISTING_FILE} and status not in ('dismissed', 'forgotten')) as faceCount,
      (select description from undo_log order by id desc limit 1) as lastDecision`.execute(db)
  return { ...rows[0], embeddingModel: (await readSettings(db)).embedding_model }
}

export async function listPeople(
  db: AlbumDatabase,
  { filter, search, ids, offset = 0, limit = NO_LIMIT }: PeopleQuery = {},
): Promise<AlbumPerson[]> {
  const conditions = [
    ids ? sql`id in ${toIdList(ids)}` : sql`is_hidden = ${Number(filter === 'hidden')}`,
    filter === 'named' && sql`name is not null`,
    filter === 'unnamed' && sql`name is null`,
    search && sql`instr(name_key, ${getNameKey(search)}) > 0`,
  ].filter(Boolean)
  const ownFaces = sql`faces where person_id = people.id and ${IS_IN_EXISTING_FILE}`
  const { rows } = await sql<Omit<AlbumPerson, 'isHidden'> & { is_hidden: number }>`
    select *, (select id from ${ownFaces} order by is_poor, status = 'automatic', width desc limit 1) as faceId
    from (
      select id, name, is_hidden, (select count(*) from ${ownFaces}) as faceCount from people
      where ${sql.join(conditions, sql` and `)} and (faceCount > 0 or name is not null)
      order by faceCount desc, id limit ${limit} offset ${offset}
    ) as people order by faceCount desc, id`.execute(db)
  return rows.map(({ is_hidden, ...person }) => ({ ...person, isHidden: is_hidden === 1 }))
}

/** `source` can also be a list of face ids. */
export async function listFaces(
  db: AlbumDatabase,
  source: FaceSource | readonly number[],
  { offset = 0, limit = NO_LIMIT }: PageOptions = {},
): Promise<IndexedFace[]> {
  const condition =
    typeof source === 'number'
      ? sql<boolean>`person_id = ${source}`
      : typeof source === 'string'
        ? sql<boolean>`person_id is null and status = ${source === 'dismissed' ? source : 'automatic'}`
        : sql<boolean>`faces.id in ${toIdList(source)} and status != 'forgotten'`
  const rows = await db
    .selectFrom('faces')
    .innerJoin('files', 'files.id', 'file_id')
    .selectAll('faces')
    .select('path')
    .where(condition)
    .where('path', 'is not', null)
    .orderBy(sql`status != 'automatic'`)
    .orderBy(source === 'ungrouped' ? 'is_poor' : 'status')
    .orderBy('faces.id', 'desc')
    .limit(limit)
    .offset(offset)
    .execute()
  return rows.map((row) => ({
    id: row.id,
    fileId: row.file_id,
    status: row.status,
    ...toAlbumFace(row, fromPathBytes(row.path!)),
  }))
}

export async function listFiles(
  db: AlbumDatabase,
  personIds: readonly number[],
  { offset = 0, limit = NO_LIMIT }: PageOptions = {},
): Promise<IndexedFile[]> {
  const rows = await db
    .selectFrom('faces')
    .innerJoin('files', 'files.id', 'file_id')
    .select((eb) => ['files.id', 'path', 'is_video', 'time', eb.fn.min('faces.id').as('faceId')])
    .where('person_id', 'in', toIdList(personIds))
    .where('path', 'is not', null)
    .groupBy('files.id')
    .having((eb) => eb.fn.count('person_id').distinct(), '=', new Set(personIds).size)
    .orderBy('taken_at', 'desc')
    .orderBy('files.id')
    .limit(limit)
    .offset(offset)
    .execute()
  return rows.map(({ id, path, is_video, time, faceId }) => ({
    id,
    file: fromPathBytes(path!),
    isVideo: is_video === 1,
    faceId,
    ...(time !== null && { time }),
  }))
}

export async function listSuggestions(
  db: AlbumDatabase,
  { offset = 0, limit = Infinity }: PageOptions = {},
): Promise<AlbumSuggestion[]> {
  const people = new Map((await listPeople(db, { filter: 'named' })).map((person) => [person.id, person]))
  if (people.size === 0) return []
  const hidden = await db.selectFrom('people').select('id').where('is_hidden', '=', 1).execute()
  const hiddenIds = new Set<number | undefined>(hidden.map(({ id }) => id))
  const faces = (await loadStoredFaces(db)).filter(({ groupId }) => !hiddenIds.has(groupId))
  const matches = suggestMatches(faces, new Set(people.keys()), findNeighbors)
  return Array.fromAsync(matches.slice(offset, offset + limit), async (match) => ({
    person: people.get(match.groupId)!,
    groupId: match.faces[0].groupId ?? null,
    faceCount: match.faces.length,
    faces: await listFaces(
      db,
      sampleEvenly(match.faces, SUGGESTION_SAMPLE_SIZE).map(({ id }) => id),
    ),
    distance: match.distance,
  }))
}

export async function getFile(db: AlbumDatabase, id: number): Promise<Pick<IndexedFile, 'file' | 'isVideo'>> {
  const row = await db
    .selectFrom('files')
    .select(['path', 'is_video'])
    .where('id', '=', id)
    .executeTakeFirst()
  if (!row?.path) throw new ServiceError('not-found', `The album has no file with the id ${id}.`)
  return { file: fromPathBytes(row.path), isVideo: row.is_video === 1 }
}

export async function getThumbnail(db: AlbumDatabase, faceId: number): Promise<Uint8Array> {
  const row = await db
    .selectFrom('thumbnails')
    .select('jpeg')
    .where('face_id', '=', faceId)
    .executeTakeFirst()
  if (row) return row.jpeg
  // A region of the XMP in which no face was detected has no stored thumbnail.
  const [face] = await listFaces(db, [faceId])
  if (!face) throw new ServiceError('not-found', `The album has no face with the id ${faceId}.`)
  return createThumbnail(await decodePhoto(face.file), face.box)
}
