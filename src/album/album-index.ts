import { InputError, quote } from '../core/index.ts'
import { type EmptyModelOptions, type Model, trainOnEmbeddings } from '../recognition/index.ts'
import { applyDecision, forgetPerson, undoDecision } from './decisions.ts'
import {
  getFile,
  getThumbnail,
  listFaces,
  listFiles,
  listPeople,
  listSuggestions,
  readAlbum,
  readSummary,
} from './queries.ts'
import { listMedia } from './scan/listing.ts'
import { scanMedia } from './scan/scan.ts'
import type { AlbumDatabase } from './schema.ts'
import { lockForScan, openAlbumStore, readSettings } from './store.ts'
import type { AlbumIndex } from './types.ts'
import { exportNames } from './xmp/export.ts'

async function trainModel(db: AlbumDatabase, path: string, options: EmptyModelOptions): Promise<Model> {
  const rows = await db
    .selectFrom('faces')
    .innerJoin('people', 'people.id', 'person_id')
    .innerJoin('embeddings', 'face_id', 'faces.id')
    .select(['name', 'vector', 'is_poor'])
    .where('name', 'is not', null)
    .where('is_hidden', '=', 0)
    .orderBy('name')
    .orderBy('faces.id')
    .execute()
  if (rows.length === 0)
    throw new InputError(
      `Nobody is named in ${quote(path)}. Name people with: facespace album --index FILE --serve`,
    )
  const descriptor = (await readSettings(db)).embedding_model!
  const namesWithGoodFaces = new Set(rows.filter((row) => !row.is_poor).map(({ name }) => name))
  const faces = rows
    .filter(({ name, is_poor }) => !is_poor || !namesWithGoodFaces.has(name))
    .map(({ name, vector }) => ({ label: name!, descriptor, vector }))
  return trainOnEmbeddings(faces, options)
}

export async function createAlbumIndex(path: string, mayCreate: boolean): Promise<AlbumIndex> {
  const store = await openAlbumStore(path, mayCreate)
  const { db, close } = store
  /** The files of the last scan are reported under the paths that it was given. */
  let fileNames = new Map<string, string>()
  const getFileName = (absolutePath: string): string => fileNames.get(absolutePath) ?? absolutePath
  return {
    async scan(paths, options = {}) {
      // Without paths no lock is taken, so that the page can be opened during a long scan.
      if (Array.isArray(paths) && paths.length === 0)
        return { processed: 0, moved: 0, removed: 0, offline: [], unreadable: [], skipped: [] }
      using _lock = lockForScan(path)
      const listing = await listMedia([paths].flat(), path)
      fileNames = new Map(listing.files.map((file) => [file.path, file.name]))
      return await scanMedia(store, listing, options)
    },
    getAlbum: ({ thumbnails } = {}) => readAlbum(db, getFileName, thumbnails),
    getSummary: () => readSummary(db),
    listPeople: (query) => listPeople(db, query),
    listFaces: (source, page) => listFaces(db, source, page),
    listFiles: (personIds, page) => listFiles(db, personIds, page),
    listSuggestions: (page) => listSuggestions(db, page),
    getFile: (fileId) => getFile(db, fileId),
    getThumbnail: (faceId) => getThumbnail(db, faceId),
    decide: (decision) => applyDecision(store, decision),
    undo: () => undoDecision(store),
    forget: (person) => forgetPerson(store, person),
    async writeXmp() {
      using _lock = lockForScan(path)
      return await exportNames(store, getFileName)
    },
    train: (options = {}) => trainModel(db, path, options),
    close,
    [Symbol.asyncDispose]: close,
  }
}
