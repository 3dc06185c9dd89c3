/** Removes single photos from a person. */
import { InputError, normalizeLabel, quote } from '../core/index.ts'
import type { SkippedFile } from '../datasets/index.ts'
import type { FaceInput } from '../face/index.ts'
import { findEnrolledRows, forgetRows, type Model } from '../recognition/index.ts'
import { expandPhotos } from './expand-photos.ts'
import { photoOptionsFor, pickWorkflowOptions, type WorkflowOptions } from './options.ts'
import { decodePhoto, type Photo } from './read-photo.ts'
import { dispatchPhoto, getPhotoName } from './read-photos.ts'

/**
 * Returns a copy of `model` in which `label` lacks the given photo, list or directory. Throws if one of the
 * photos is not enrolled under that label. `skipped` lists the files of a directory that are not images.
 */
export async function forgetPhotos(
  model: Model,
  label: string,
  photos: Photo | readonly Photo[],
  options: WorkflowOptions = {},
): Promise<{ model: Model; skipped: SkippedFile[] }> {
  const { pool, onProgress, ...faceOptions } = pickWorkflowOptions(options)
  const readOptions = { ...faceOptions, ...(await photoOptionsFor(model, options.descriptor)) }
  const readFaces = async (photo: Photo): Promise<FaceInput[]> =>
    readOptions.cropped && !readOptions.describe
      ? [await decodePhoto(photo, { grey: true })]
      : (await dispatchPhoto(photo, readOptions, pool)).faces
  const { photoList, skipped } = await expandPhotos(photos)
  const rows: number[] = []
  for (const [index, photo] of photoList.entries()) {
    const matches = findEnrolledRows(model, label, await readFaces(photo))
    if (matches.length === 0) {
      const advice = model.cropped ? '' : ', with the same --search and --detector'
      throw new InputError(
        `${quote(getPhotoName(photo, index))} is not among the pictures of ${quote(normalizeLabel(label))}. Give the file that was enrolled${advice}, or forget the person and enrol them again.`,
      )
    }
    rows.push(...matches)
    onProgress?.(index + 1, photoList.length)
  }
  return { model: forgetRows(model, label, rows), skipped }
}
