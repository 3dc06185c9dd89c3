import { loadModel, saveModel, withFileLock } from '../platform/node/index.ts'
import type { Model } from '../recognition/index.ts'

/** A model, or a result that holds one, such as that of `enrollPhotos`. */
type ModelUpdate = Model | { readonly model: Model }

/**
 * Loads, changes and saves a model under a file lock, so that concurrent updates are not lost. If `change`
 * throws, nothing is saved.
 */
export function updateModel(
  path: string,
  change: (model: Model) => ModelUpdate | Promise<ModelUpdate>,
): Promise<{ before: Model; after: Model }> {
  return withFileLock(path, async (checkUnchanged) => {
    const before = await loadModel(path)
    const changed = await change(before)
    const after = (changed as { model?: Model } | undefined)?.model ?? (changed as Model)
    checkUnchanged()
    await saveModel(path, after)
    return { before, after }
  })
}
