import { join } from 'node:path'
import { InputError, quote, UnreadableError } from '../../../core/index.ts'
import { type Dataset, HIDDEN_REASON, isMatFile, type SkippedFile } from '../../../datasets/index.ts'
import { detectImageFormat } from '../../../image/index.ts'
import { readFileHead, statFile, tryStat } from '../files.ts'
import { isVideoFile } from '../video/read-video.ts'
import { createNoImagesError, listImages, openDirectoryDataset } from './directory.ts'

export interface DatasetOptions {
  /**
   * Takes each label from the first capture group of a match in the path, relative to the directory or list
   * file.
   */
  readonly labelPattern?: RegExp
}

/** Opens a directory with one subdirectory per person, a list of paths and labels, or a MATLAB file. */
export async function openDataset(path: string, { labelPattern }: DatasetOptions = {}): Promise<Dataset> {
  if (tryStat(path)?.isDirectory()) return openDirectoryDataset(path, labelPattern)
  if (statFile(path).size === 0) throw new UnreadableError(path, 'the file is empty')
  const head = readFileHead(path)
  if (detectImageFormat(head)) {
    throw new InputError(
      `${quote(path)} is one picture. A data set is a folder with a subfolder for each person, ` +
        'a list of path;label lines, or a MATLAB file.',
    )
  }
  if (isMatFile(path, head)) {
    if (labelPattern) {
      throw new InputError(`${quote(path)} has no paths for a label pattern to match. Leave the pattern out.`)
    }
    return (await import('./mat.ts')).openMatDataset(path)
  }
  return (await import('./list.ts')).openListDataset(path, labelPattern)
}

export interface FindPicturesOptions {
  /** Called for each entry of a directory that is neither an image nor a hidden or system file. */
  readonly onSkipped?: (file: SkippedFile) => void
  /** Also lists the videos of a directory, after its images. */
  readonly videos?: boolean
}

/**
 * Expands each directory in `paths` to the images under it, in natural order. Other paths are kept unchanged,
 * so that an unreadable one fails individually when it is read.
 */
export async function findPictures(
  paths: readonly string[],
  { onSkipped, videos }: FindPicturesOptions = {},
): Promise<string[]> {
  const groups = await Array.fromAsync(paths, async (root) => {
    if (!tryStat(root)?.isDirectory()) return [root]
    const { imagePaths, passedOver } = await listImages(root)
    const skipped: SkippedFile[] = []
    for (const file of passedOver.filter(({ path, reason }) => path !== '' && reason !== HIDDEN_REASON)) {
      if (!isVideoFile(join(root, file.path))) skipped.push(file)
      else if (videos) imagePaths.push(file.path)
      else skipped.push({ path: file.path, reason: 'a video' })
    }
    if (imagePaths.length === 0) throw createNoImagesError(root, skipped.length)
    for (const { path, reason } of skipped) onSkipped?.({ path: join(root, path), reason })
    return imagePaths.map((path) => join(root, path))
  })
  return groups.flat()
}
