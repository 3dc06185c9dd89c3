/** Adapts picked files to the library's rules for a directory data set. */
import { InputError, quote } from '../../../src/core/index.ts'
import { labelImages, selectImages, type SkippedFile } from '../../../src/datasets/index.ts'
import { checkDatasetSize } from '../limits.ts'
import type { PickedFile } from './pick.ts'

export interface DirectoryListing {
  readonly name: string
  /** In natural order. */
  readonly samples: { readonly name: string; readonly label: string; readonly file: File }[]
  readonly passedOver: SkippedFile[]
}

export const readFileHeader = async (file: File): Promise<Uint8Array> =>
  new Uint8Array(await file.slice(0, 32).arrayBuffer())

function getSkipReason({ path, file }: PickedFile): string | undefined {
  if (!file) return path.endsWith('/') ? 'an empty folder' : 'the browser may not open it'
  return undefined
}

/** A single directory is the data set. With several, each directory is one person. */
export async function listDirectory(
  picked: readonly PickedFile[],
  labelPattern?: RegExp,
): Promise<DirectoryListing> {
  const [top] = picked[0]?.path.split('/') ?? ['the folder']
  const isSingleDirectory = picked.every(({ path }) => path.startsWith(`${top}/`))
  const name = isSingleDirectory ? top : 'Your files'
  const files = new Map(picked.map((item) => [item.path.slice(isSingleDirectory ? top.length + 1 : 0), item]))
  const getFile = (path: string): File => files.get(path)!.file!
  const listing = await selectImages(
    Array.from(files, ([path, item]) => ({ path, skipReason: getSkipReason(item) })),
    (path) => readFileHeader(getFile(path)).catch(() => new Uint8Array()),
  )
  if (listing.imagePaths.length === 0) {
    throw new InputError(
      `Found no pictures in ${quote(name)}. Choose a folder that has a subfolder of JPEG, PNG or PGM pictures for each person.`,
    )
  }
  checkDatasetSize(listing.imagePaths.length)
  const patternAdvice = 'give a label pattern under Data, such as ^([^_]+)_'
  const { images, passedOver } = labelImages(listing, { name, labelPattern, patternAdvice })
  return {
    name,
    samples: images.map(({ path, label }) => ({ name: path, label, file: getFile(path) })),
    passedOver,
  }
}
