/** Stores a decoded file, and carries the decisions about its earlier faces over to the new ones. */
import { createHash } from 'node:crypto'
import { sql } from 'kysely'
import { computeDistance, dequantizeEmbedding, getEmbeddingProfile } from '../../face/index.ts'
import { computeThreshold } from '../../recognition/index.ts'
import { assignGreedily } from '../assignment.ts'
import { getBox } from '../queries.ts'
import type { AlbumTransaction, FaceRow, FileRow } from '../schema.ts'
import { toPathBytes } from '../store.ts'
import type { MediaFile } from './listing.ts'
import { computeOverlap, type DetectedFace, type MediaFaces } from './read-media.ts'

export interface DecodedFile extends MediaFaces {
  readonly file: MediaFile
  readonly contentHash: string
  readonly takenAt?: number
}

type PreviousFace = FaceRow & { readonly vector: Uint8Array | null; readonly hasExclusions: number }

/** The false match rate at which a face in an edited file is taken for one from before the edit. */
const EDIT_FALSE_MATCH_RATE = 1e-4

function computeFaceHash({ faces }: MediaFaces): string | null {
  if (faces.length === 0) return null
  const hash = createHash('sha256')
  for (const { embedding } of faces) hash.update(embedding.vector)
  return hash.digest('base64url')
}

/** Copies the row of `file` and the decisions about its faces. The copy has no path. */
async function copyDecisions(trx: AlbumTransaction, { id: sourceId, ...file }: FileRow): Promise<FileRow> {
  const copy = await trx
    .insertInto('files')
    .values({ ...file, path: null })
    .returningAll()
    .executeTakeFirstOrThrow()
  const faces = await trx.selectFrom('faces').selectAll().where('file_id', '=', sourceId).execute()
  for (const { id: sourceFaceId, ...face } of faces) {
    const isDecided = face.status !== 'automatic' && face.status !== 'imported'
    const { id } = await trx
      .insertInto('faces')
      .values({
        ...face,
        file_id: copy.id,
        ...(!isDecided && { status: 'automatic', person_id: null, xmp_name: null }),
      })
      .returning('id')
      .executeTakeFirstOrThrow()
    await sql`insert into exclusions select ${id}, person_id from exclusions where face_id = ${sourceFaceId}`.execute(
      trx,
    )
  }
  return copy
}

/** The row for an earlier version of the file: at the same path, or else deleted or copied with the same pixels. */
async function findPreviousFile(
  trx: AlbumTransaction,
  path: Uint8Array,
  contentHash: string,
  faceHash: string | null,
): Promise<FileRow | undefined> {
  const files = trx.selectFrom('files').selectAll()
  const atPath = await files.where('path', '=', path).executeTakeFirst()
  if (atPath) return atPath
  const duplicate = await files
    .where((eb) => eb('content_hash', '=', contentHash).or('face_hash', '=', faceHash))
    .orderBy(sql`path is not null`)
    .orderBy('id')
    .limit(1)
    .executeTakeFirst()
  return duplicate?.path ? copyDecisions(trx, duplicate) : duplicate
}

/** After an edit, a face may have moved, or another may be at its position, so the embedding decides if there is one. */
function scoreEditedFace(face: DetectedFace, previous: PreviousFace, scale: number): number {
  const { descriptor } = face.embedding
  if (!previous.vector) {
    const { x, y, width, height, time } = previous
    return computeOverlap(face, {
      x: scale * x,
      y: scale * y,
      width: scale * width,
      height: scale * height,
      time,
    })
  }
  const distance = computeDistance(
    dequantizeEmbedding(face.embedding).embedding,
    dequantizeEmbedding({ descriptor, vector: previous.vector }).embedding,
  )
  const { impostorDistribution } = getEmbeddingProfile(descriptor)
  return distance <= computeThreshold(impostorDistribution, EDIT_FALSE_MATCH_RATE, 1) ? 2 - distance : 0
}

async function saveFace(
  trx: AlbumTransaction,
  fileId: number,
  face: DetectedFace,
  previous: PreviousFace | undefined,
): Promise<void> {
  // Without its embedding, as after a change of network, an automatic face is grouped again.
  const keepsPerson = previous && (previous.status !== 'automatic' || previous.vector)
  const values = {
    ...getBox(face),
    time: face.time,
    is_poor: face.isPoor ? 1 : 0,
    is_compared: 0,
    person_id: keepsPerson ? previous.person_id : null,
  } as const
  const { id } = await trx
    .insertInto('faces')
    .values({ ...values, id: previous?.id, file_id: fileId })
    .onConflict((conflict) => conflict.doUpdateSet(values))
    .returning('id')
    .executeTakeFirstOrThrow()
  if (previous?.status === 'forgotten') return
  await trx.replaceInto('embeddings').values({ face_id: id, vector: face.embedding.vector }).execute()
  await trx.replaceInto('thumbnails').values({ face_id: id, jpeg: face.thumbnail }).execute()
}

/** Returns the file's id. */
export async function saveFile(
  trx: AlbumTransaction,
  decoded: DecodedFile,
  revision: number,
): Promise<number> {
  const { file, contentHash, width, height, faces } = decoded
  const path = toPathBytes(file.path)
  const faceHash = computeFaceHash(decoded)
  const previous = await findPreviousFile(trx, path, contentHash, faceHash)
  const values = {
    path,
    is_video: file.isVideo ? 1 : 0,
    stat_key: file.statKey,
    size: file.stats!.size,
    device: String(file.stats!.dev),
    content_hash: contentHash,
    face_hash: faceHash,
    revision,
    width,
    height,
    taken_at: Math.round(decoded.takenAt ?? file.stats!.mtimeMs),
    sidecar_key: file.isVideo ? '' : null,
  } as const
  const { id } = await trx
    .insertInto('files')
    .values({ ...values, id: previous?.id })
    .onConflict((conflict) => conflict.doUpdateSet(values))
    .returning('id')
    .executeTakeFirstOrThrow()

  const previousFaces: PreviousFace[] = await trx
    .selectFrom('faces')
    .leftJoin('embeddings', 'face_id', 'id')
    .selectAll('faces')
    .select([
      'vector',
      sql<number>`exists (select 1 from exclusions where face_id = faces.id)`.as('hasExclusions'),
    ])
    .where('file_id', '=', id)
    .execute()
  const hasSamePixels =
    previous?.content_hash === contentHash || (faceHash !== null && previous?.face_hash === faceHash)
  const matches = assignGreedily(faces, previousFaces, (face, previousFace) =>
    hasSamePixels
      ? computeOverlap(face, previousFace)
      : scoreEditedFace(face, previousFace, width / previous!.width),
  )
  for (const face of faces) await saveFace(trx, id, face, matches.get(face))

  const hasSameSize = previous?.width === width && previous.height === height
  for (const face of new Set(previousFaces).difference(new Set(matches.values()))) {
    // A decision outlives a face that another detector misses, but not one that an edit removed.
    const isDecided = face.status !== 'automatic' || face.hasExclusions
    const isKept = isDecided && (hasSamePixels || (hasSameSize && !face.vector))
    if (!isKept) await trx.deleteFrom('faces').where('id', '=', face.id).execute()
  }
  return id
}
