/** Rules that turn a directory listing into labeled samples, in Node and in a browser. */
import { InputError, quote } from '../core/index.ts'
import { detectImageFormat, hasCameraRawExtension, hasImageExtension } from '../image/index.ts'
import { extractLabel, type SkippedFile, toLabel } from './dataset.ts'

export interface DirectoryEntry {
  /** Relative to the data set's directory, with forward slashes. */
  readonly path: string
  /** Set by the platform for an entry that is not a readable file. */
  readonly skipReason?: string
}

export interface ImageListing {
  /** In natural order. */
  readonly imagePaths: string[]
  readonly passedOver: SkippedFile[]
}

/** Hidden files, and the directories in which operating systems and file servers keep thumbnails, snapshots and deleted files. */
export const HIDDEN_NAME =
  /^(\.|(__MACOSX|@(eaDir|Recycle|Recently-Snapshot|__thumb|sharebin|tmp)|#(recycle|snapshot)|~snapshot|lost\+found|\$RECYCLE\.BIN|RECYCLER|System Volume Information|Network Trash Folder|Thumbs\.db|desktop\.ini)$)/i
export const HIDDEN_REASON = 'a hidden or system file'

/** Sorts `paths` by segment, with 2 before 10, ignoring case and independent of the locale. */
function sortNaturally(paths: readonly string[]): string[] {
  const getSortKey = (segment: string): string =>
    `${segment.toLowerCase().replace(/\d+/g, (digits) => digits.padStart(32, '0'))}\x01${segment}`
  return paths
    .map((path) => ({ path, key: path.split('/').map(getSortKey).join('\0') }))
    .toSorted((a, b) => (a.key < b.key ? -1 : 1))
    .map(({ path }) => path)
}

/**
 * Splits `entries` into images and skipped files. A file with an image extension always counts, so that a
 * corrupt one is reported when it is decoded. Any other file counts if `readHead` returns an image signature.
 */
export async function selectImages(
  entries: Iterable<DirectoryEntry>,
  readHead: (path: string) => Uint8Array | Promise<Uint8Array>,
): Promise<ImageListing> {
  async function getSkipReason({ path, skipReason }: DirectoryEntry): Promise<string | undefined> {
    if (path.split('/').some((segment) => HIDDEN_NAME.test(segment))) return HIDDEN_REASON
    if (skipReason || hasImageExtension(path)) return skipReason
    if (hasCameraRawExtension(path)) return 'a camera raw file'
    return detectImageFormat(await readHead(path)) ? undefined : 'not a picture in a supported format'
  }
  const imagePaths: string[] = []
  const passedOver: SkippedFile[] = []
  for (const entry of entries) {
    const reason = await getSkipReason(entry)
    if (reason) passedOver.push({ path: entry.path, reason })
    else imagePaths.push(entry.path)
  }
  return { imagePaths: sortNaturally(imagePaths), passedOver }
}

/** The single directory that contains every person's directory, as in many unpacked archives. */
export function findWrapperDirectory(imagePaths: readonly string[]): string | undefined {
  const paths = imagePaths.map((path) => path.split('/')).filter((segments) => segments.length > 1)
  const isWrapped = paths.every((segments) => segments.length > 2 && segments[0] === paths[0][0])
  return isWrapped && paths.some((segments) => segments[1] !== paths[0][1]) ? paths[0][0] : undefined
}

/**
 * Labels each image by `labelPattern`, or else by its first directory below any wrapper directories. `name`
 * and `patternAdvice`, which says how to set a pattern, are used in error messages.
 */
export function labelImages(
  { imagePaths, passedOver }: ImageListing,
  { name, labelPattern, patternAdvice }: { name: string; labelPattern?: RegExp; patternAdvice: string },
): { images: { path: string; label: string }[]; passedOver: SkippedFile[] } {
  let prefix = ''
  const removePrefix = (path: string): string => (path.startsWith(prefix) ? path.slice(prefix.length) : '')
  for (let wrapper; (wrapper = findWrapperDirectory(imagePaths.map(removePrefix)));) prefix += `${wrapper}/`

  const skipped = [...passedOver]
  const images = imagePaths.flatMap((path) => {
    const label = labelPattern
      ? extractLabel(path, labelPattern, name)
      : toLabel(/^[^/]+(?=\/)/.exec(removePrefix(path))?.[0] ?? '', name)
    if (!label) skipped.push({ path, reason: "not in a person's folder" })
    return label ? [{ path, label }] : []
  })
  if (images.length > 0) return { images, passedOver: skipped }
  throw new InputError(
    `The pictures in ${quote(name)} are not in subfolders. Put each person's in a folder of their own, or ${patternAdvice}`,
  )
}
