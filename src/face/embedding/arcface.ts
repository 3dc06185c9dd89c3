/** A user's own embedding model: an ONNX file that follows ArcFace's conventions. */
import { InputError } from '../../core/index.ts'
import type { Picture } from '../../image/index.ts'
import { LANDMARK_INDICES } from '../landmarks/mesh.ts'
import { type InferenceRuntime, type InferenceSession, RuntimeLoadError } from '../runtime.ts'
import { DLIB_RESNET } from './dlib.ts'
import {
  createEmbeddingModel,
  type EmbeddingModel,
  type EmbeddingProfile,
  type InputFormat,
  runEmbeddingNetwork,
} from './embedding-model.ts'

const INPUT_SIDE = 112
const [MIN_DIMENSIONS, MAX_DIMENSIONS] = [16, 4096]

export const ARCFACE_PROFILE: EmbeddingProfile = {
  // Stored models of users' networks were calibrated with dlib's score normalization, so it must not change.
  ...DLIB_RESNET.profile,
  input: { layout: 'nchw', channelOrder: 'rgb', mean: 127.5, scale: 127.5 },
  // ArcFace's five points, shifted by half a pixel because integer coordinates are pixel corners here.
  template: {
    width: INPUT_SIDE,
    height: INPUT_SIDE,
    points: [
      { mesh: LANDMARK_INDICES.leftEye, x: 38.79, y: 52.2 },
      { mesh: LANDMARK_INDICES.rightEye, x: 74.03, y: 52 },
      { mesh: LANDMARK_INDICES.nose, x: 56.53, y: 72.24 },
      { mesh: LANDMARK_INDICES.mouthLeft, x: 42.05, y: 92.87 },
      { mesh: LANDMARK_INDICES.mouthRight, x: 71.23, y: 92.7 },
    ],
  },
  // A cautious prior until `models calibrate` measures the network: 0.4 is the usual strict threshold on the cosine.
  impostorDistribution: { distance: 0.6, rate: 1e-4, steepness: 20, bend: 0 },
  genuineDistribution: { median: 0.35, steepness: 6 },
  sessionDistance: 0.4,
}

/** An error's message on one line, without control characters. */
export const formatCause = (error: unknown): string =>
  (error as Error).message.replaceAll(/[\s\p{Cc}]+/gu, ' ').trim()

function checkOutput(vector: Float32Array | undefined, name: string): void {
  const fail = (actual: string): never => {
    throw new InputError(
      `The descriptor "${name}" gives ${actual}. ` +
        `Give a model whose first output is a face's vector of ${MIN_DIMENSIONS} to ${MAX_DIMENSIONS} float32 values.`,
    )
  }
  if (!(vector instanceof Float32Array)) return fail('values that are not float32')
  if (vector.length < MIN_DIMENSIONS || vector.length > MAX_DIMENSIONS) fail(`${vector.length} values`)
  if (!vector.every(Number.isFinite)) fail('values that are not finite')
  if (!vector.some(Boolean)) fail('only zeros')
}

/** Runs a test image, so that a model of the wrong kind is rejected on loading and not at the first face. Returns the length of its output. */
async function probeSession(session: InferenceSession, format: InputFormat, name: string): Promise<number> {
  const data = new Uint8Array(3 * INPUT_SIDE ** 2).map((_, i) => i % 256)
  const image: Picture = { width: INPUT_SIDE, height: INPUT_SIDE, channels: 3, data }
  const vector = await runEmbeddingNetwork(session, image, format).catch((error: unknown) => {
    if (error instanceof InputError) throw error
    throw new InputError(
      `The descriptor "${name}" does not take a 112×112 face (${formatCause(error)}). ` +
        'Give an ArcFace-style model with one float32 input of 1×3×112×112 or 1×112×112×3.',
    )
  })
  return vector.length
}

/** Loads and validates the ONNX file `bytes`. Its id is its SHA-256, and `name` identifies it in error messages. */
export async function createArcFaceModel(
  runtime: InferenceRuntime,
  bytes: Uint8Array<ArrayBuffer>,
  name: string,
): Promise<EmbeddingModel> {
  const session = await runtime.createSession(bytes).catch((error: unknown) => {
    if (error instanceof RuntimeLoadError) throw error
    throw new InputError(
      `Cannot load the descriptor "${name}" (${formatCause(error)}). Give an ONNX model in one file.`,
    )
  })
  const checkedSession: InferenceSession = {
    inputShape: session.inputShape,
    async run(input, shape) {
      const outputs = await session.run(input, shape)
      checkOutput(outputs.values().next().value, name)
      return outputs
    },
  }
  const format: InputFormat = {
    ...ARCFACE_PROFILE.input,
    layout: session.inputShape[3] === 3 ? 'nhwc' : 'nchw',
  }
  const dimensions = await probeSession(checkedSession, format, name)
  const hash = new Uint8Array(await crypto.subtle.digest('SHA-256', bytes)).toHex()
  return createEmbeddingModel(
    { id: `onnx@${hash}`, dimensions, profile: { ...ARCFACE_PROFILE, input: format } },
    async () => checkedSession,
  )
}
