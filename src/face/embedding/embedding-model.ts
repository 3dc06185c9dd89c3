/** The embedding task: maps a detected face to a vector that is close to other vectors of the same person. */
import type { Picture } from '../../image/index.ts'
import { alignFace, type AlignmentTemplate } from '../alignment.ts'
import type { Face } from '../face.ts'
import type { InferenceSession } from '../runtime.ts'
import { correctExposure } from './exposure.ts'
import type { ScoreProfile } from './score-profile.ts'

export interface EmbedOptions {
  /** Averages with the embedding of the mirrored face, which doubles the time. The default is the profile's. */
  readonly mirror?: boolean
}

export interface EmbeddingModel {
  /** Stored with every embedding, because embeddings from different models cannot be compared. */
  readonly id: string
  /** The length of an embedding. */
  readonly dimensions: number
  /** Returns a vector of unit length. */
  embed(image: Picture, face: Pick<Face, 'mesh'>, options?: EmbedOptions): Promise<Float32Array>
}

/** A network's input tensor. A pixel value from 0 to 255 becomes (value − `mean`) / `scale`. */
export interface InputFormat {
  readonly layout: 'nchw' | 'nhwc'
  readonly channelOrder: 'rgb' | 'bgr'
  readonly mean: number
  readonly scale: number
}

/** Everything that is specific to one embedding network, apart from its weights. */
export interface EmbeddingProfile extends ScoreProfile {
  readonly input: InputFormat
  /** The alignment used in training. Its size is the input size. */
  readonly template: AlignmentTemplate
  /** A face whose highlights are below this gray level is brightened to it. */
  readonly minHighlightLevel?: number
  /** Whether averaging with the mirrored face reduces errors enough to be the default. */
  readonly mirror: boolean
}

/** An entry of the registry. */
export interface EmbeddingNetwork {
  /** The `EmbeddingModel` id. A change to the weights, input format or template requires a new one. */
  readonly id: string
  readonly dimensions: number
  /** The name that is passed to `InferenceRuntime.getSession`. */
  readonly fileName: string
  readonly profile: EmbeddingProfile
}

function createInputTensor(image: Picture, format: InputFormat, mirror: boolean): Float32Array {
  const { width, height, channels, data } = image
  const { layout, channelOrder, mean, scale } = format
  const [channelStride, pixelStride] = layout === 'nchw' ? [width * height, 1] : [1, 3]
  const tensor = new Float32Array(3 * width * height)
  for (let channel = 0; channel < 3; channel++) {
    const sourceChannel = channels === 1 ? 0 : channelOrder === 'rgb' ? channel : 2 - channel
    for (let y = 0, target = channel * channelStride; y < height; y++) {
      for (let x = 0; x < width; x++, target += pixelStride) {
        const source = channels * (y * width + (mirror ? width - 1 - x : x))
        tensor[target] = (data[source + sourceChannel] - mean) / scale
      }
    }
  }
  return tensor
}

function normalizeVector(vector: Float32Array): Float32Array {
  const norm = Math.sqrt(vector.reduce((sum, value) => sum + value * value, 0))
  // A zero vector stays zero, because NaN would bypass comparisons with a threshold.
  return vector.map((value) => norm && value / norm)
}

/** Runs `session` on an aligned face, and returns its first output. */
export async function runEmbeddingNetwork(
  session: InferenceSession,
  aligned: Picture,
  format: InputFormat,
  mirror: boolean = false,
): Promise<Float32Array> {
  const { width, height } = aligned
  const shape = format.layout === 'nchw' ? [1, 3, height, width] : [1, height, width, 3]
  const [vector] = (await session.run(createInputTensor(aligned, format, mirror), shape)).values()
  return vector
}

export function createEmbeddingModel(
  { id, dimensions, profile }: Omit<EmbeddingNetwork, 'fileName'>,
  getSession: () => Promise<InferenceSession>,
): EmbeddingModel {
  const { input, template, minHighlightLevel } = profile
  return {
    id,
    dimensions,
    async embed(image, face, { mirror = profile.mirror } = {}) {
      let aligned = alignFace(image, face, template)
      if (minHighlightLevel) aligned = correctExposure(aligned, minHighlightLevel)
      const session = await getSession()
      const vector = normalizeVector(await runEmbeddingNetwork(session, aligned, input))
      if (!mirror) return vector
      const mirrored = normalizeVector(await runEmbeddingNetwork(session, aligned, input, true))
      return normalizeVector(vector.map((value, i) => value + mirrored[i]))
    },
  }
}
