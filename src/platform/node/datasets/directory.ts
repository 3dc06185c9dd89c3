import { join } from 'node:path'
import { InputError, quote } from '../../../core/index.ts'
import {
  type Dataset,
  findWrapperDirectory,
  type ImageListing,
  labelImages,
  selectImages,
} from '../../../datasets/index.ts'
import { IMAGE_FORMAT_NAMES } from '../../../image/index.ts'
import { readFileHead } from '../files.ts'
import { readPicture } from '../images/image-file.ts'
import { walkDirectory } from './walk.ts'

export const listImages = (root: string): Promise<ImageListing> =>
  selectImages(walkDirectory(root), (path) => readFileHead(join(root, path)))

export function createNoImagesError(root: string, skippedCount: number = 0): InputError {
  const skipped = skippedCount > 0 ? ` (${skippedCount} passed over)` : ''
  return new InputError(
    `Found no pictures in ${quote(root)}${skipped}. Pictures can be ${IMAGE_FORMAT_NAMES}.`,
  )
}

/** Opens a directory with one subdirectory per person, or any directory if `labelPattern` is given. */
export async function openDirectoryDataset(root: string, labelPattern?: RegExp): Promise<Dataset> {
  const listing = await listImages(root)
  if (listing.imagePaths.length === 0) {
    if (!listing.passedOver.some(({ path }) => /\.mat$/i.test(path)))
      throw createNoImagesError(root, listing.passedOver.filter(({ path }) => path !== '').length)
    throw new InputError(
      `${quote(root)} holds MATLAB files, and no pictures. If one is a data set, give that file. If they are splits of one, give them to evaluate as --indices.`,
    )
  }
  // A wrapper directory could also be a single person, and a caller does not see the labels before training.
  const wrapper = labelPattern ? undefined : findWrapperDirectory(listing.imagePaths)
  if (wrapper !== undefined) {
    throw new InputError(
      `All pictures in ${quote(root)} are in subfolders of ${quote(wrapper)}. If those are the people, ` +
        `give ${quote(join(root, wrapper))}. If it is one person, add --label-pattern '^([^/]+)/'.`,
    )
  }
  const patternAdvice = `take labels from the file names with --label-pattern, such as '^([^_]+)_'.`
  const { images, passedOver } = labelImages(listing, { name: root, labelPattern, patternAdvice })
  return {
    samples: images.map(({ path, label }) => {
      const name = join(root, path)
      return { name, label, read: (options) => readPicture(name, options) }
    }),
    cropped: false,
    passedOver: passedOver.map(({ path, reason }) => ({ path: join(root, path), reason })),
  }
}
