/** The options common to all workflows, and the options that a model requires. */
import { InputError, quote } from '../core/index.ts'
import { findEmbeddingNetworkName } from '../face/index.ts'
import { checkModel, type MethodName, type Model } from '../recognition/index.ts'
import { getEmbeddingModel } from './embedding-models.ts'
import type { FaceOptions } from './extract-faces.ts'
import type { ExecutionOptions } from './read-photos.ts'

export type WorkflowOptions = Pick<FaceOptions, 'search' | 'detector' | 'descriptor' | 'mirror'> &
  ExecutionOptions

export const pickWorkflowOptions = ({
  search,
  detector,
  descriptor,
  mirror,
  pool,
  onProgress,
}: WorkflowOptions): WorkflowOptions => ({
  search,
  detector,
  descriptor,
  mirror,
  pool,
  onProgress,
})

export const getDefaultMethod = (cropped: boolean): MethodName => (cropped ? 'gradient' : 'neural')

export function checkDescriptorOption(methods: readonly string[], descriptor?: string): void {
  if (descriptor !== undefined && !methods.includes('neural')) {
    throw new InputError(
      `"descriptor" belongs to the method neural, not ${methods.join(' or ')}. Leave it out.`,
    )
  }
}

/** The id of the network that made `model`, unless that was a user's own file. */
export const getRegisteredDescriptor = ({ descriptor }: Model): string | undefined =>
  descriptor !== null && findEmbeddingNetworkName(descriptor) ? descriptor : undefined

/**
 * The `readPhoto` options that `model` requires. Throws if `descriptor` is not the model's embedding model.
 */
export async function photoOptionsFor(model: Model, descriptor?: string): Promise<FaceOptions> {
  checkModel(model)
  checkDescriptorOption([model.method], descriptor)
  if (model.descriptor !== null) {
    descriptor ??= getRegisteredDescriptor(model)
    if (descriptor === undefined || (await getEmbeddingModel(descriptor)).id !== model.descriptor) {
      const actual = descriptor === undefined ? 'a registered network' : quote(descriptor)
      throw new InputError(
        `The model was made with the descriptor ${quote(model.descriptor)}, which is not ${actual}. Give the same --descriptor as in training, or train again.`,
      )
    }
  }
  return { size: model.size, cropped: model.cropped, describe: model.descriptor !== null, descriptor }
}
