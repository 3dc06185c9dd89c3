/** The only module that binds networks to the platform's inference runtime. */
import {
  createArcFaceModel,
  createFaceModels,
  type EmbeddingModel,
  type FaceModels,
  setMeasuredProfileLookup,
} from '../face/index.ts'
import { readMeasuredProfile, readOnnxFile, runtime } from './platform.ts'

setMeasuredProfileLookup(readMeasuredProfile)

export const faceModels: FaceModels = createFaceModels(runtime)

/**
 * Loads an ONNX model that takes a 112×112 RGB face as (pixel − 127.5) / 127.5, in NCHW or NHWC order, and returns the
 * embedding as its first output. Its id is the SHA-256 of the file, so it does not depend on `path`.
 */
export const loadEmbeddingModel = async (path: string): Promise<EmbeddingModel> =>
  createArcFaceModel(runtime, await readOnnxFile(path), path)
