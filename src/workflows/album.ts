import { InputError } from '../core/index.ts'
import type { SkippedFile } from '../datasets/index.ts'
import { type Box, requireEmbedding } from '../face/index.ts'
import { findNeighbors, findPictures } from '../platform/node/index.ts'
import { type GroupedFace, groupFaces as groupFacesWith, METHODS } from '../recognition/index.ts'
import { pickWorkflowOptions, type WorkflowOptions } from './options.ts'
import type { Photo } from './read-photo.ts'
import { getPhotoName, readPhotos } from './read-photos.ts'

export interface AlbumFace {
  /** The photo's path, or `Photo 3` for the third item of a list. */
  readonly file: string
  readonly box: Box
  /** Seconds into a video. */
  readonly time?: number
  /** A small JPEG, present with `thumbnails: true`. */
  readonly thumbnail?: Uint8Array
}

export interface Album {
  /** One group per person. */
  readonly groups: AlbumFace[][]
  /** With an index, the name of each group. */
  readonly names?: (string | null)[]
  /** Faces that match no other. */
  readonly ungrouped: AlbumFace[]
  readonly photos: number
  readonly noFace: string[]
  readonly unreadable: { file: string; error: string }[]
  /** The entries of a directory that are not photos. */
  readonly skipped: SkippedFile[]
}

export interface AlbumOptions extends WorkflowOptions {
  readonly thumbnails?: boolean
}

/** `groupFaces` with the neighbor search of Node.js, which is approximate, and much faster, for many faces. */
export const groupFaces = (
  faces: readonly GroupedFace[],
  photoIndices: readonly number[],
): ReturnType<typeof groupFacesWith> => groupFacesWith(faces, photoIndices, findNeighbors)

/** Like `groupPhotos`, for any mixture of directories and files. */
export async function groupPaths(paths: readonly string[], options: AlbumOptions): Promise<Album> {
  const skipped: SkippedFile[] = []
  const files = await findPictures(paths, { onSkipped: (file) => skipped.push(file) })
  return { ...(await groupPhotos([...new Set(files)], options)), skipped }
}

/** Clusters the faces in a directory or a list of photos by person. It needs no labels and writes no files. */
export async function groupPhotos(photos: string | readonly Photo[], options: AlbumOptions): Promise<Album> {
  if (typeof photos === 'string') return groupPaths([photos], options)
  if (!Array.isArray(photos)) throw new InputError("Give a folder's path, or a list of photos.")
  const { thumbnails } = options
  const [faces, embeddings, photoIndices]: [AlbumFace[], GroupedFace[], number[]] = [[], [], []]
  const [noFace, unreadable]: [Album['noFace'], Album['unreadable']] = [[], []]
  const readOptions = {
    ...pickWorkflowOptions(options),
    size: METHODS.neural.size,
    describe: true,
    thumbnails,
  }
  let photoIndex = 0
  for await (const result of readPhotos(photos, readOptions)) {
    const file = getPhotoName(photos[photoIndex], photoIndex)
    if (result.error) unreadable.push({ file, error: result.error.message })
    else if (result.faces.length === 0) noFace.push(file)
    for (const face of result.faces ?? []) {
      const { box, thumbnail, quality, pose } = face
      faces.push({ file, box, ...(thumbnail && { thumbnail }) })
      embeddings.push({ ...requireEmbedding(face), quality, pose })
      photoIndices.push(photoIndex)
    }
    photoIndex++
  }
  const { groups, ungrouped } = groupFaces(embeddings, photoIndices)
  const selectFaces = (indices: readonly number[]): AlbumFace[] => indices.map((i) => faces[i])
  return {
    groups: groups.map(selectFaces),
    ungrouped: selectFaces(ungrouped),
    photos: photos.length,
    noFace,
    unreadable,
    skipped: [],
  }
}
