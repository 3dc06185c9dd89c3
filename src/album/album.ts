/** The library's entry points. They load the database and XML modules on first use. */
import { InputError } from '../core/index.ts'
import { readFileHead, tryStat } from '../platform/node/index.ts'
import { type Album, type AlbumOptions, groupPhotos, type Photo } from '../workflows/index.ts'
import type { AlbumIndex, NamedAlbum, ScanReport, XmpReport } from './types.ts'

export interface IndexedAlbumOptions extends AlbumOptions {
  /** The file that keeps the album between runs. It is created if necessary. */
  readonly index: string
  /** Writes the names to XMP sidecars. */
  readonly writeXmp?: boolean
}

export interface IndexedAlbum extends NamedAlbum, ScanReport {
  /** Present with `writeXmp`. */
  readonly xmp?: XmpReport
}

/** Whether `path` is a SQLite database, as an index is and no model or data set is. The index must not be open. */
export const isAlbumIndexFile = (path: string): boolean =>
  Boolean(tryStat(path)?.isFile()) && Buffer.from(readFileHead(path, 16)).toString() === 'SQLite format 3\0'

/** Opens the index at `path`, and creates it if necessary, unless `create` is false. */
export async function openAlbumIndex(
  path: string,
  { create = true }: { readonly create?: boolean } = {},
): Promise<AlbumIndex> {
  if (typeof path !== 'string' || path === '') throw new InputError('index must be the path of a file.')
  return (await import('./album-index.ts')).createAlbumIndex(path, create)
}

/** Groups the faces in a directory or a list of photos by person. Without `index`, it writes no file. */
export function album(source: string | readonly string[], options: IndexedAlbumOptions): Promise<IndexedAlbum>
export function album(source: string | readonly Photo[], options?: AlbumOptions): Promise<Album>
export async function album(
  source: string | readonly Photo[],
  options: Partial<IndexedAlbumOptions> = {},
): Promise<Album | IndexedAlbum> {
  if (options.index === undefined) {
    if (options.writeXmp) throw new InputError('writeXmp needs an index, which holds the names.')
    return groupPhotos(source, options)
  }
  const paths: unknown[] = [source].flat()
  if (!paths.every((path) => typeof path === 'string'))
    throw new InputError('With an index, give the paths of directories or files.')
  await using index = await openAlbumIndex(options.index, { create: paths.length > 0 })
  const report = await index.scan(paths, options)
  const xmp = options.writeXmp ? await index.writeXmp() : undefined
  return { ...(await index.getAlbum(options)), ...report, ...(xmp && { xmp }) }
}
