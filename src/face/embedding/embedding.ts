/** Embeddings as values: quantization, and lookup from the faces that recognition functions accept. */
import { InputError } from '../../core/index.ts'
import type { Picture } from '../../image/index.ts'
import { type Dense, normalizeRows } from '../../linalg/index.ts'
import { toVector } from './vector.ts'

/** An embedding as galleries and templates store it, in bytes. Only its direction matters, so it is scaled to fill their range. */
export interface Embedding {
  /** The id of the embedding model. Embeddings from different models cannot be compared. */
  readonly descriptor: string
  readonly vector: Uint8Array
}

/** A face as a vector. */
export interface EmbeddedFace {
  /** Has unit length. */
  readonly embedding: Float32Array
  /** The id of the network that computed it. Embeddings from different networks cannot be compared. */
  readonly embeddingModel: string
}

/** A cropped or aligned face, with its embedding if one was computed. */
export interface FaceSample extends Partial<EmbeddedFace> {
  readonly picture: Picture
}

/** A face as recognition functions accept it: a sample, or only its `picture`. */
export type FaceInput = FaceSample | Picture

/** Anything from which `findEmbedding` can get an embedding. */
export type EmbeddingSource = FaceInput | EmbeddedFace | Embedding

const ZERO_POINT = 128

const embeddingsByPicture: WeakMap<object, EmbeddedFace> = new WeakMap()

export const getPicture = (face: FaceInput): Picture => ((face as FaceSample)?.picture ?? face) as Picture

/**
 * Returns a shallow copy of `picture` for which `findEmbedding` returns `embedding`, so that a face's `picture` can
 * be passed in place of the face. The link is by object identity, and does not survive a copy or `postMessage`.
 */
export function linkEmbedding(picture: Picture, embedding: EmbeddedFace): Picture {
  const linked = { ...picture }
  embeddingsByPicture.set(linked, embedding)
  return linked
}

export function findEmbedding(face: EmbeddingSource): Embedding | undefined {
  if ('vector' in face) return face
  const { embedding, embeddingModel } =
    'embedding' in face && face.embedding
      ? face
      : (embeddingsByPicture.get(getPicture(face as FaceInput)) ?? {})
  return embedding && embeddingModel ? quantizeEmbedding(embeddingModel, toVector(embedding)) : undefined
}

/** Like `findEmbedding`, but throws if there is none. `index` is the position of `face` in the caller's list. */
export function requireEmbedding(face: EmbeddingSource, index: number = 0): Embedding {
  const embedding = findEmbedding(face)
  if (embedding?.vector instanceof Uint8Array) return embedding
  throw new InputError(
    `Picture ${index + 1} has no embedding. For the method neural, use trainOnPhotos, identifyPhoto or enrollPhotos, or pass a face from readPhoto with describe: true.`,
  )
}

export function quantizeEmbedding(descriptor: string, values: ArrayLike<number>): Embedding {
  let maxMagnitude = 0
  for (let i = 0; i < values.length; i++) maxMagnitude = Math.max(maxMagnitude, Math.abs(values[i]))
  if (!(maxMagnitude > 0 && maxMagnitude < Infinity))
    throw new InputError(`The descriptor ${descriptor} gave a vector with no direction.`)
  const vector = new Uint8Array(values.length)
  for (let i = 0; i < vector.length; i++) vector[i] = ZERO_POINT + 0.5 + (127 * values[i]) / maxMagnitude
  return { descriptor, vector }
}

export function dequantizeEmbedding({ descriptor, vector }: Embedding): EmbeddedFace {
  const { data } = dequantizeEmbeddings({ data: vector, rows: 1, cols: vector.length })
  return { embedding: data, embeddingModel: descriptor }
}

/** The fields of `face` that recognition uses, without its mesh and other details. */
export const toFaceSample = ({ picture, embedding, embeddingModel }: FaceSample): FaceSample =>
  embedding ? { picture, embedding, embeddingModel } : { picture }

/** Throws unless `embedding`, of the face at `index`, comes from the model `descriptor` and has `length` values. */
export function checkComparable(
  embedding: Embedding,
  descriptor: string | null,
  length: number,
  index: number,
): void {
  if (embedding.descriptor === descriptor && embedding.vector.length === length) return
  throw new InputError(
    `Face ${index + 1} was described by ${embedding.descriptor}, and cannot be compared with faces described by ${descriptor}.`,
  )
}

/** The embeddings of `faces`, one per row. Throws unless all come from the model `descriptor`. */
export function stackEmbeddings(
  faces: readonly EmbeddingSource[],
  descriptor: string | null,
): Dense<Uint8Array> {
  const embeddings = faces.map(requireEmbedding)
  const cols = embeddings[0].vector.length
  const data = new Uint8Array(faces.length * cols)
  for (const [row, embedding] of embeddings.entries()) {
    checkComparable(embedding, descriptor, cols, row)
    data.set(embedding.vector, row * cols)
  }
  return { data, rows: faces.length, cols }
}

/** Converts stacked embeddings to float rows of unit length. A zero row stays zero. */
export function dequantizeEmbeddings({ data, rows, cols }: Dense<Uint8Array>): Dense<Float32Array> {
  const floats = new Float32Array(data.length)
  for (let i = 0; i < floats.length; i++) floats[i] = data[i] - ZERO_POINT
  return normalizeRows({ data: floats, rows, cols })
}
