/** Lists the photos and videos to scan, with their sidecars. It reads no file that has a known extension. */
import { realpathSync, type Stats } from 'node:fs'
import { join, resolve } from 'node:path'
import { type DirectoryEntry, HIDDEN_REASON, selectImages, type SkippedFile } from '../../datasets/index.ts'
import { hasImageExtension } from '../../image/index.ts'
import {
  hasVideoExtension,
  isVideoFile,
  readFileHead,
  tryStat,
  walkDirectory,
} from '../../platform/node/index.ts'
import { fromPathBytes, toPathBytes } from '../store.ts'
import { SidecarLocator } from '../xmp/sidecars.ts'

export interface MediaFile {
  /** Absolute. */
  readonly path: string
  /** The path as the user would write it. */
  readonly name: string
  readonly isVideo: boolean
  /** Undefined if the file is inaccessible. */
  readonly stats: Stats | undefined
  readonly statKey: string
  readonly sidecarPath: string | undefined
  readonly sidecarKey: string
}

export interface MediaListing {
  readonly files: MediaFile[]
  /** The absolute paths of the directories that were listed, and in which a missing file has been deleted. */
  readonly roots: string[]
  /** Links whose target is missing, as absolute paths. */
  readonly brokenLinks: string[]
  /** The given paths that do not exist or hold no media. */
  readonly offline: string[]
  readonly skipped: SkippedFile[]
}

/** Changes when the file does. Empty for a missing file. */
export const getStatKey = (stats: Stats | undefined): string =>
  stats ? `${stats.size}:${Math.round(stats.mtimeMs)}` : ''

export async function listMedia(paths: readonly string[], indexPath: string): Promise<MediaListing> {
  const listing: Omit<MediaListing, 'files'> = { roots: [], brokenLinks: [], offline: [], skipped: [] }
  const files = new Map<string, MediaFile>()
  const sidecars = new SidecarLocator()
  const ownFiles = new Set(['', '-wal', '-shm', '-lock'].map((suffix) => realpathSync(indexPath) + suffix))

  function addFile(rawPath: string, name: string, isVideo: boolean): void {
    // A path that is not UTF-8 has several string forms, and this is the one that the index returns.
    const path = rawPath.isWellFormed() ? rawPath : fromPathBytes(toPathBytes(rawPath))
    const stats = tryStat(path)
    const sidecarPath = isVideo ? undefined : sidecars.find(path)
    const sidecarKey = sidecarPath ? getStatKey(tryStat(sidecarPath)) : ''
    files.getOrInsert(path, {
      path,
      name,
      isVideo,
      stats,
      statKey: getStatKey(stats),
      sidecarPath,
      sidecarKey,
    })
  }

  async function addDirectory(root: string, name: string): Promise<void> {
    const isRelevant = ({ path }: DirectoryEntry): boolean =>
      path !== '' && !/\.xmp$/i.test(path) && !ownFiles.has(join(root, path))
    const { imagePaths, passedOver } = await selectImages(walkDirectory(root).filter(isRelevant), (path) =>
      hasVideoExtension(path) ? new Uint8Array() : readFileHead(join(root, path)),
    )
    for (const path of imagePaths) addFile(join(root, path), join(name, path), false)
    let mediaCount = imagePaths.length
    for (const { path, reason } of passedOver.filter((file) => file.reason !== HIDDEN_REASON)) {
      const absolutePath = join(root, path)
      if (!tryStat(absolutePath)) listing.brokenLinks.push(absolutePath)
      if (isVideoFile(absolutePath)) {
        addFile(absolutePath, join(name, path), true)
        mediaCount++
      } else listing.skipped.push({ path: join(name, path), reason })
    }
    if (mediaCount > 0) listing.roots.push(root)
    else listing.offline.push(name)
  }

  for (const name of paths) {
    const stats = tryStat(name)
    const path = stats && name.isWellFormed() ? realpathSync.native(name) : resolve(name)
    if (!stats) listing.offline.push(name)
    else if (stats.isDirectory()) await addDirectory(path, name)
    else addFile(path, name, !hasImageExtension(path) && isVideoFile(path))
  }
  return { ...listing, files: [...files.values()] }
}
