/** Brings an index up to date. Each file is committed as it is read, so an interrupted scan resumes. */
import { InputError, quote } from '../../core/index.ts'
import { findEmbeddingNetworkName } from '../../face/index.ts'
import { mapInOrder } from '../../platform/node/index.ts'
import {
  createTemporaryPool,
  getEmbeddingModel,
  type PhotoOptions,
  type PhotoPool,
  selectNetwork,
  type WorkflowOptions,
} from '../../workflows/index.ts'
import { updateGroups } from '../grouping.ts'
import type { AlbumDatabase, AlbumTransaction } from '../schema.ts'
import { type AlbumStore, readSettings, scrubStore, toPathBytes } from '../store.ts'
import type { FileError, ScanReport } from '../types.ts'
import { importNames } from '../xmp/import.ts'
import { type PhotoMetadata, readMetadata } from '../xmp/metadata.ts'
import { computeContentHash } from './content-hash.ts'
import type { MediaFile, MediaListing } from './listing.ts'
import { type FaceLocation, readPhotoFaces, readVideoFaces } from './read-media.ts'
import { reconcileListing } from './reconcile.ts'
import { type DecodedFile, saveFile } from './save-file.ts'

type DecodedMedia = DecodedFile & { readonly metadata?: PhotoMetadata }

/** Photos in progress for each process of the pool. */
const PHOTOS_PER_PROCESS = 4
/** For the size of the pool, a video counts as this many photos. */
const PHOTOS_PER_VIDEO = 8

/**
 * Stores the networks that `options` name. The others stay as they are, so that installing a network does not start
 * a scan of every file. Returns the settings' revision.
 */
async function updateSettings(store: AlbumStore, options: WorkflowOptions): Promise<number> {
  const { embedding_model, detector, search, revision } = await readSettings(store.db)
  const keepsModel = options.descriptor === undefined && embedding_model !== null
  const keepsDetector = options.detector === undefined && detector !== null
  const values = {
    embedding_model: keepsModel ? embedding_model : (await getEmbeddingModel(options.descriptor)).id,
    detector: keepsDetector ? detector : await selectNetwork('detection', options.detector),
    search: options.search ?? search ?? 'all',
  }
  if (values.embedding_model === embedding_model && values.detector === detector && values.search === search)
    return revision
  await store.write(async (trx) => {
    if (values.embedding_model !== embedding_model) await trx.deleteFrom('embeddings').execute()
    await trx
      .updateTable('settings')
      .set({ ...values, revision: revision + 1 })
      .execute()
  })
  return revision + 1
}

async function getPhotoOptions(
  db: AlbumDatabase,
  { descriptor, mirror }: WorkflowOptions,
): Promise<PhotoOptions> {
  const { embedding_model: embeddingModel, detector, search } = await readSettings(db)
  descriptor ??= findEmbeddingNetworkName(embeddingModel!)
  if (descriptor === undefined) {
    throw new InputError(
      `The index was made with the network ${quote(embeddingModel!)}. Give its file as --descriptor, or give another network to scan every file again.`,
    )
  }
  // A network that is no longer installed must fail the scan, and not each file.
  await Promise.all([getEmbeddingModel(descriptor), selectNetwork('detection', detector!)])
  return { descriptor, detector: detector!, search: search!, mirror, describe: true, thumbnails: true }
}

const listDecidedLocations = (
  db: AlbumDatabase,
  path: string,
  contentHash: string,
): Promise<FaceLocation[]> =>
  db
    .selectFrom('faces')
    .innerJoin('files', 'files.id', 'file_id')
    .select(['x', 'y', 'faces.width', 'faces.height', 'time'])
    .where((eb) => eb('path', '=', toPathBytes(path)).or('content_hash', '=', contentHash))
    .where((eb) =>
      eb('status', '!=', 'automatic').or('faces.id', 'in', eb.selectFrom('exclusions').select('face_id')),
    )
    .execute()

async function decodeFile(
  db: AlbumDatabase,
  file: MediaFile,
  options: PhotoOptions,
  pool: PhotoPool | undefined,
): Promise<DecodedMedia> {
  const { path, name } = file
  const contentHash = await computeContentHash(name)
  if (file.isVideo) {
    const decidedLocations = await listDecidedLocations(db, path, contentHash)
    return { file, contentHash, ...(await readVideoFaces(name, decidedLocations, options, pool)) }
  }
  const faces = await readPhotoFaces(name, options, pool)
  const metadata = await readMetadata(name, file.sidecarPath)
  return { file, contentHash, ...faces, metadata, takenAt: metadata.takenAt }
}

export async function scanMedia(
  store: AlbumStore,
  listing: MediaListing,
  options: WorkflowOptions,
): Promise<ScanReport> {
  const { db } = store
  if (listing.files.length === 0 && (await readSettings(db)).revision === 0)
    throw new InputError(`Found no photos or videos in ${listing.offline.map(quote).join(', ')}.`)
  const { records, moved, removed, offline } = await reconcileListing(store, listing)
  const revision = listing.files.length > 0 ? await updateSettings(store, options) : undefined
  const unreadable: FileError[] = []

  async function reportFailure<T>({ name }: MediaFile, task: Promise<T>): Promise<T | undefined> {
    try {
      return await task
    } catch (error) {
      if (!(error instanceof InputError)) throw error
      unreadable.push({ file: name, error: error.message })
      return undefined
    }
  }

  async function saveNames(
    trx: AlbumTransaction,
    id: number,
    file: MediaFile,
    metadata: PhotoMetadata,
  ): Promise<void> {
    if (metadata.sidecarError) unreadable.push({ file: file.sidecarPath!, error: metadata.sidecarError })
    else await importNames(trx, id, metadata, file.sidecarKey)
  }

  const { outdated = [], retagged = [] } = Object.groupBy(listing.files, (file) => {
    const record = records.get(file)
    if (!record || record.revision !== revision) return 'outdated'
    return record.sidecar_key === file.sidecarKey ? 'current' : 'retagged'
  })
  for (const file of retagged) {
    const metadata = await reportFailure(file, readMetadata(file.name, file.sidecarPath))
    if (metadata) await store.write((trx) => saveNames(trx, records.get(file)!.id, file, metadata))
  }

  let [processed, doneCount] = [0, 0]
  if (outdated.length > 0) {
    const photoOptions = await getPhotoOptions(db, options)
    const { photos = [], videos = [] } = Object.groupBy(outdated, ({ isVideo }) =>
      isVideo ? 'videos' : 'photos',
    )
    await using stack = new AsyncDisposableStack()
    const pool =
      options.pool ??
      stack.adopt(createTemporaryPool(photos.length + PHOTOS_PER_VIDEO * videos.length), (own) =>
        own?.close(),
      )
    const readFile = (file: MediaFile): Promise<DecodedMedia | undefined> =>
      reportFailure(file, decodeFile(db, file, photoOptions, pool))
    // The frames of one video keep the whole pool busy.
    for (const [files, concurrency] of [
      [photos, pool ? PHOTOS_PER_PROCESS * pool.size : 1],
      [videos, 1],
    ] as const) {
      for await (const decoded of mapInOrder(files, readFile, { concurrency })) {
        if (decoded) {
          await store.write(async (trx) => {
            const id = await saveFile(trx, decoded, revision!)
            if (decoded.metadata) await saveNames(trx, id, decoded.file, decoded.metadata)
          })
          processed++
        }
        options.onProgress?.(++doneCount, outdated.length)
      }
    }
  }
  await updateGroups(store)
  await scrubStore(store)
  return {
    processed,
    moved,
    removed,
    offline: [...listing.offline, ...offline],
    unreadable,
    skipped: listing.skipped,
  }
}
