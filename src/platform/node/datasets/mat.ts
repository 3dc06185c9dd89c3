import { constants, inflateSync } from 'node:zlib'
import { InputError, UnreadableError } from '../../../core/index.ts'
import {
  type Dataset,
  extractMatFaces,
  type Inflate,
  type MatFace,
  type MatFile,
  parseMat,
  type Sample,
} from '../../../datasets/index.ts'
import type { Picture } from '../../../image/index.ts'
import type { Dense } from '../../../linalg/index.ts'
import { readBytes, statFile, tryStat } from '../files.ts'

export const inflateWithZlib: Inflate = (bytes, limit, partial) =>
  inflateSync(bytes, {
    maxOutputLength: limit,
    // One output chunk avoids concatenating thousands.
    chunkSize: partial ? constants.Z_DEFAULT_CHUNK : Math.max(limit, constants.Z_MIN_CHUNK),
    finishFlush: partial ? constants.Z_SYNC_FLUSH : constants.Z_FINISH,
  })

export const readMatFile = async (path: string): Promise<MatFile> =>
  parseMat(await readBytes(path), path, inflateWithZlib)

/** The real numeric matrices of a MATLAB file by name, row-major, in the file's own element type. */
export async function readMat(path: string): Promise<Map<string, Dense>> {
  return (await readMatFile(path)).matrices
}

export async function openMatDataset(path: string): Promise<Dataset> {
  const samples = extractMatFaces(await readMatFile(path), path).map(({ name, label, getImage }): Sample => ({
    name,
    label,
    async read({ maxSide = Infinity } = {}) {
      const picture = getImage()
      return maxSide < picture.width
        ? (await import('../images/sharp.ts')).downscaleImage(picture, maxSide)
        : picture
    },
  }))
  return { samples, cropped: true, passedOver: [] }
}

/** The faces of the file that was read last, so that a list of its rows parses it once. */
let cache: { key: string; faces: WeakRef<Promise<MatFace[]>> } | undefined

function readCachedFaces(path: string): Promise<MatFace[]> {
  const { ino, mtimeMs } = statFile(path)
  const key = `${ino}:${mtimeMs}:${path}`
  const cached = cache?.key === key ? cache.faces.deref() : undefined
  const faces = cached ?? readMatFile(path).then((file) => extractMatFaces(file, path))
  cache = { key, faces: new WeakRef(faces) }
  return faces
}

/** Splits a sample name such as `faces.mat#17`. Returns undefined if `name` has another form or is an existing file. */
export function parseMatRowName(name: string): { path: string; row: number } | undefined {
  const [, path, row] = /^(.+)#(\d+)$/s.exec(name) ?? []
  return path && !tryStat(name) && tryStat(path)?.isFile() ? { path, row: Number(row) } : undefined
}

/** Reads the image that a sample name such as `faces.mat#17` refers to. `row` is 1-based. */
export async function readMatRow({ path, row }: { path: string; row: number }): Promise<Picture> {
  const faces = await readCachedFaces(path).catch((error: unknown) => {
    throw error instanceof InputError ? new UnreadableError(`${path}#${row}`, error.message) : error
  })
  const face = faces[row - 1]
  if (!face)
    throw new UnreadableError(`${path}#${row}`, `the pictures are numbered from 1 to ${faces.length}`)
  return face.getImage()
}
