/** The worker processes and collection indexes behind the recognition API. */
import { constants } from 'node:os'
import {
  CollectionError,
  CollectionIndex,
  type CollectionStore,
  requireCollection,
} from '../../collections/index.ts'
import { InputError } from '../../core/index.ts'
import { type Embedding, quantizeEmbedding, requireEmbedding, toVector } from '../../face/index.ts'
import { METHODS } from '../../recognition/index.ts'
import { getEmbeddingModel, type PhotoFace, PhotoPool } from '../../workflows/index.ts'
import type { FaceFields, FaceQuery } from './schemas.ts'

export interface ImageFace {
  readonly fields: FaceFields
  /** Throws if the image was read for detection only. */
  getEmbedding(): Embedding
}

export interface ImageResult {
  /** Largest first, and never empty. */
  readonly faces: readonly ImageFace[]
  readonly pluginVersions?: Record<string, string>
}

/** A detector's score understates a verified face, which is almost always real. Clients commonly require 0.8 to 0.95. */
const toProbability = (score: number): number => Math.round(1e5 * (1 - (1 - score) ** 3)) / 1e5

function toFaceFields(
  { box, score, landmarks, pose, embedding }: PhotoFace,
  plugins: readonly string[],
): FaceFields {
  const { leftEye, rightEye, nose, mouthLeft, mouthRight } = landmarks
  const points = [leftEye, rightEye, nose, mouthLeft, mouthRight]
  return {
    box: {
      probability: toProbability(score),
      x_min: box.x,
      y_min: box.y,
      x_max: box.x + box.width,
      y_max: box.y + box.height,
    },
    ...(plugins.includes('landmarks') && {
      landmarks: points.map(({ x, y }) => [Math.round(x), Math.round(y)]),
    }),
    ...(plugins.includes('pose') && { pose }),
    ...(plugins.includes('calculator') && { embedding: Array.from(embedding!) }),
  }
}

export class RecognitionService {
  readonly store: CollectionStore
  /** Separate from the doors' pool, and run only when the doors leave a core idle. */
  readonly #pool = new PhotoPool().withPriority(constants.priority.PRIORITY_LOW)
  readonly #indexes: Map<string, CollectionIndex> = new Map()

  constructor(store: CollectionStore) {
    this.store = store
  }

  getIndex(collectionId: string): CollectionIndex {
    return this.#indexes.getOrInsertComputed(
      collectionId,
      () => new CollectionIndex(this.store, collectionId),
    )
  }

  /** Drops from memory what has been erased, through this server or another. */
  async refreshIndexes(): Promise<void> {
    const rows = await this.store.db.selectFrom('collections').select('id').execute()
    for (const [id, index] of this.#indexes) {
      if (rows.some((row) => row.id === id)) await index.refresh()
      else this.#indexes.delete(id)
    }
  }

  /** Finds the faces of `image`, with the collection's network. Throws if there is none. */
  async readImage(
    collectionId: string,
    image: Uint8Array,
    query: FaceQuery,
    task: 'detect' | 'embed' = 'embed',
  ): Promise<ImageResult> {
    const startTime = performance.now()
    const plugins = query.face_plugins?.split(',').map((name) => name.trim().toLowerCase()) ?? []
    const { id: descriptor } = await this.#getModel(collectionId)
    const photo = await this.#pool.read(image, {
      descriptor,
      size: METHODS.neural.size,
      describe: task === 'embed' || plugins.includes('calculator'),
      cropped: query.detect_faces === false,
    })
    const timing = query.status && { execution_time: { detector: Math.round(performance.now() - startTime) } }
    const faces = photo.faces
      .filter(({ score }) => toProbability(score) >= (query.det_prob_threshold ?? 0))
      .slice(0, query.limit || Infinity)
      .map((face) => ({
        fields: { ...toFaceFields(face, plugins), ...timing },
        getEmbedding: () => requireEmbedding(face),
      }))
    if (faces.length === 0) throw new CollectionError('no-face', 'No face is found in the given image')
    return {
      faces,
      pluginVersions: query.status ? { detector: 'facespace', calculator: descriptor } : undefined,
    }
  }

  /** Like `readImage`, but throws if there are several faces. */
  async readOnlyFace(collectionId: string, image: Uint8Array, query: FaceQuery): Promise<ImageFace> {
    const { faces } = await this.readImage(collectionId, image, { ...query, limit: 0 })
    if (faces.length === 1) return faces[0]
    throw new CollectionError(
      'several-faces',
      `The image has ${faces.length} faces. Send one with a single face.`,
    )
  }

  /** Validates vectors that the plugin `calculator` returned for this collection. */
  async parseEmbeddings(collectionId: string, vectors: readonly number[][]): Promise<Embedding[]> {
    const { id, dimensions } = await this.#getModel(collectionId)
    return vectors.map((vector) => {
      if (vector.length === dimensions) return quantizeEmbedding(id, toVector(vector, 'An embedding'))
      throw new InputError(
        `An embedding has ${vector.length} values, but the collection's network, ${id}, gives ${dimensions}.`,
      )
    })
  }

  close(): Promise<void> {
    return this.#pool.close()
  }

  async #getModel(collectionId: string): ReturnType<typeof getEmbeddingModel> {
    return getEmbeddingModel((await requireCollection(this.store.db, collectionId)).descriptor ?? undefined)
  }
}
