import type { EmbeddedFace, Face } from '../face/index.ts'
import { createEmptyModel, type EmptyModelOptions, METHODS, type Model } from '../recognition/index.ts'
import { getEmbeddingModel } from './embedding-models.ts'
import { pickWorkflowOptions, type WorkflowOptions } from './options.ts'
import type { Photo } from './read-photo.ts'
import { dispatchPhoto } from './read-photos.ts'

/** Returns the faces in `photo` with their embeddings, largest first. */
export async function embedFaces(
  photo: Photo,
  options: WorkflowOptions = {},
): Promise<(Face & EmbeddedFace)[]> {
  const { pool, onProgress: _, ...readOptions } = pickWorkflowOptions(options)
  const { faces } = await dispatchPhoto(
    photo,
    { ...readOptions, size: METHODS.neural.size, describe: true },
    pool,
  )
  return faces.map(({ picture: _picture, ...face }) => face as Face & EmbeddedFace)
}

/** Returns a model in which nobody is enrolled, for the network `descriptor` or the best that is installed. */
export const createModel = async ({
  descriptor,
  ...options
}: EmptyModelOptions & Pick<WorkflowOptions, 'descriptor'> = {}): Promise<Model> =>
  createEmptyModel(await getEmbeddingModel(descriptor), options)
