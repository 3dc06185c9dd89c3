/** Resolves the `descriptor` option to an embedding model. */
import { type EmbeddingModel, findEmbeddingNetworkName } from '../face/index.ts'
import { faceModels, loadEmbeddingModel } from './face-models.ts'
import { listAvailableNetworks, selectNetwork } from './network-selection.ts'

export const bundledEmbeddingModel: EmbeddingModel = faceModels.embeddingModels.dlib

/** The ids of the embedding models that can run now, most accurate first. The last is the bundled one. */
export const listAvailableDescriptors = (): string[] =>
  listAvailableNetworks('embedding').map((name) => faceModels.embeddingModels[name].id)

const modelsByPath: Map<string, Promise<EmbeddingModel>> = new Map()

/**
 * `descriptor` is a network's name or id, or else the path of an ONNX file. Without it, this returns the best
 * available network. Only successful loads of a file are cached.
 */
export async function getEmbeddingModel(descriptor?: string): Promise<EmbeddingModel> {
  const name = descriptor && findEmbeddingNetworkName(descriptor)
  if (descriptor === undefined || name)
    return faceModels.embeddingModels[await selectNetwork('embedding', name)]
  return modelsByPath.getOrInsertComputed(descriptor, () =>
    loadEmbeddingModel(descriptor).catch((error: unknown) => {
      modelsByPath.delete(descriptor)
      throw error
    }),
  )
}
