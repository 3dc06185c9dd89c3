/** Loads a directory of uncropped photos, and finds their faces. */
import type { WorkerCallOptions } from '../client.ts'
import type { DirectoryListing } from '../data/directory.ts'
import { replaceFaces } from '../state.ts'
import { extractFaces } from './gather.ts'

export async function loadPhotographs(
  { name, samples, passedOver }: DirectoryListing,
  options: Required<WorkerCallOptions>,
): Promise<void> {
  const extracted = await extractFaces(samples, options)
  options.signal.throwIfAborted()
  replaceFaces(extracted.faces, {
    name,
    cropped: false,
    passedOver: [...passedOver, ...extracted.passedOver],
  })
}
