/** Compares a listing with the index, and records the moves and deletions. Nothing here decodes a file. */
import { dirname, join, sep } from 'node:path'
import { sql } from 'kysely'
import { InputError } from '../../core/index.ts'
import { tryStat } from '../../platform/node/index.ts'
import type { AlbumTransaction, FileRow } from '../schema.ts'
import { type AlbumStore, fromPathBytes, toIdList, toPathBytes } from '../store.ts'
import { computeContentHash } from './content-hash.ts'
import type { MediaFile, MediaListing } from './listing.ts'

type FileRecord = Pick<
  FileRow,
  'id' | 'stat_key' | 'size' | 'device' | 'content_hash' | 'revision' | 'sidecar_key'
> & {
  readonly path: string
}

export interface Reconciliation {
  /** The record of each file whose content is already in the index. */
  readonly records: Map<MediaFile, FileRecord>
  readonly moved: number
  readonly removed: number
  /** Directories on a drive that is not mounted. */
  readonly offline: string[]
}

const isInside = (path: string, directory: string): boolean =>
  join(path, sep).startsWith(join(directory, sep))

async function loadRecords({ db }: AlbumStore): Promise<Map<string, FileRecord>> {
  const rows = await db
    .selectFrom('files')
    .select(['id', 'path', 'stat_key', 'size', 'device', 'content_hash', 'revision', 'sidecar_key'])
    .where('path', 'is not', null)
    .execute()
  const records = rows.map((row) => ({ ...row, path: fromPathBytes(row.path!) }))
  return new Map(records.map((record) => [record.path, record]))
}

/**
 * Erases the embeddings and thumbnails of deleted files. A file that has a user's decisions keeps its hash and those
 * boxes, so that the decisions apply again if it is restored.
 */
async function removeFiles(trx: AlbumTransaction, ids: readonly number[]): Promise<void> {
  const faceIds = trx.selectFrom('faces').select('id').where('file_id', 'in', toIdList(ids))
  await trx.deleteFrom('embeddings').where('face_id', 'in', faceIds).execute()
  await trx.deleteFrom('thumbnails').where('face_id', 'in', faceIds).execute()
  await sql`
    delete from faces where file_id in ${toIdList(ids)} and status in ('automatic', 'imported')
      and id not in (select face_id from exclusions)`.execute(trx)
  await sql`update faces set person_id = null where file_id in ${toIdList(ids)} and status = 'automatic'`.execute(
    trx,
  )
  await trx.updateTable('files').set({ path: null }).where('id', 'in', toIdList(ids)).execute()
  await sql`delete from files where path is null and id not in (select file_id from faces)`.execute(trx)
}

/** Finds the records of `files` by their content, among the `candidates` that no unchanged file has. */
async function matchByContent(
  files: readonly MediaFile[],
  candidates: readonly FileRecord[],
  listedPaths: ReadonlySet<string>,
): Promise<Map<MediaFile, FileRecord>> {
  const sizes = new Set(candidates.map(({ size }) => size))
  const candidatesByHash = Map.groupBy(candidates, (record) => record.content_hash)
  const hashes = new Map<MediaFile, string>()
  for (const file of files.filter(({ stats }) => stats && sizes.has(stats.size))) {
    try {
      hashes.set(file, await computeContentHash(file.path))
    } catch (error) {
      // The error is reported when the file is decoded.
      if (!(error instanceof InputError)) throw error
    }
  }
  const matches = new Map<MediaFile, FileRecord>()
  const rules = [
    (record: FileRecord, file: MediaFile): boolean => record.path === file.path,
    (record: FileRecord): boolean => listedPaths.has(record.path) || !tryStat(record.path),
  ]
  for (const isMatch of rules) {
    for (const [file, hash] of hashes) {
      const records = candidatesByHash.get(hash) ?? []
      const index = matches.has(file) ? -1 : records.findIndex((record) => isMatch(record, file))
      if (index >= 0) matches.set(file, records.splice(index, 1)[0])
    }
  }
  return matches
}

export async function reconcileListing(store: AlbumStore, listing: MediaListing): Promise<Reconciliation> {
  const { files, roots, brokenLinks } = listing
  const recordsByPath = await loadRecords(store)
  const records = new Map<MediaFile, FileRecord>()
  for (const file of files) {
    const record = recordsByPath.get(file.path)
    if (record?.stat_key === file.statKey) records.set(file, record)
  }
  const getUnmatchedRecords = (): FileRecord[] => [
    ...new Set(recordsByPath.values()).difference(new Set(records.values())),
  ]
  const listedPaths = new Set(files.map(({ path }) => path))
  const changedFiles = files.filter((file) => !records.has(file))
  const matches = await matchByContent(changedFiles, getUnmatchedRecords(), listedPaths)
  for (const [file, record] of matches) records.set(file, record)
  const moves = [...matches].filter(([file, record]) => file.path !== record.path)

  // A drive may be mounted inside a root. Its files are absent, but not deleted, while no file of its device is there.
  const mountedDevices = new Set([
    ...records.values().map(({ device }) => device),
    ...[...files.map(({ stats }) => stats), ...roots.map(tryStat)].map((stats) => String(stats?.dev)),
  ])
  const moveTargets = new Set(moves.map(([file]) => file.path))
  const removedIds: number[] = []
  const offline = new Set<string>()
  for (const { id, path, device } of getUnmatchedRecords()) {
    if (moveTargets.has(path)) removedIds.push(id)
    else if (listedPaths.has(path) || !roots.some((root) => isInside(path, root)) || tryStat(path)) continue
    else if (mountedDevices.has(device) && !brokenLinks.some((link) => isInside(path, link)))
      removedIds.push(id)
    else offline.add(dirname(path))
  }

  const updates = [...records].filter(
    ([file, record]) => matches.has(file) || record.device !== String(file.stats!.dev),
  )
  if (removedIds.length + updates.length > 0) {
    await store.write(async (trx) => {
      await removeFiles(trx, removedIds)
      // Paths are unique, and moved files may have exchanged them.
      const movedIds = toIdList(moves.map(([, { id }]) => id))
      await trx.updateTable('files').set({ path: null }).where('id', 'in', movedIds).execute()
      for (const [{ path, statKey, stats }, { id }] of updates) {
        const values = { path: toPathBytes(path), stat_key: statKey, device: String(stats!.dev) }
        await trx.updateTable('files').set(values).where('id', '=', id).execute()
      }
    })
  }
  return { records, moved: moves.length, removed: removedIds.length, offline: [...offline] }
}
