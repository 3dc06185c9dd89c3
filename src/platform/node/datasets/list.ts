import { dirname, isAbsolute, join } from 'node:path'
import { escapeControlCharacters, InputError, quote, UnreadableError } from '../../../core/index.ts'
import { type Dataset, parseList, type Sample, type SampleBox } from '../../../datasets/index.ts'
import { cropImage, type Picture, type ReadImageOptions } from '../../../image/index.ts'
import { readBytes, statFile, tryStat } from '../files.ts'
import { readPicture } from '../images/image-file.ts'

/** Enough for several million lines. */
const MAX_LIST_BYTES = 128 * 2 ** 20

async function readRegion(
  path: string,
  box: SampleBox,
  { grey, maxSide }: ReadImageOptions = {},
): Promise<Picture> {
  const image = await readPicture(path, { grey })
  const region = cropImage(image, box)
  if (!region) throw new UnreadableError(path, `its box is outside its ${image.width}×${image.height} pixels`)
  return maxSide ? (await import('../images/sharp.ts')).downscaleImage(region, maxSide) : region
}

/**
 * Opens a list file. Every listed image must exist, so that a missing one is reported before decoding starts.
 */
export async function openListDataset(listPath: string, labelPattern?: RegExp): Promise<Dataset> {
  const resolvePath = (path: string): string => (isAbsolute(path) ? path : join(dirname(listPath), path))
  const isFile = (path: string): boolean => tryStat(resolvePath(path))?.isFile() ?? false
  const entries = parseList(await readBytes(listPath, MAX_LIST_BYTES), listPath, { labelPattern, isFile })
  const samples = entries.map(({ line, path, label, box }): Sample => {
    const name = resolvePath(path)
    const rethrowWithLine = (error: unknown, advice = ''): never => {
      if (!(error instanceof UnreadableError)) throw error
      throw new InputError(
        `${escapeControlCharacters(listPath)} line ${line}: cannot read ${quote(path)} (${error.reason}).${advice}`,
      )
    }
    try {
      statFile(name)
    } catch (error) {
      rethrowWithLine(error, ' Paths are relative to the list.')
    }
    const read: Sample['read'] = (options) =>
      (box ? readRegion(name, box, options) : readPicture(name, options)).catch(rethrowWithLine)
    return { name, label, box, read }
  })
  return { samples, cropped: false, passedOver: [] }
}
