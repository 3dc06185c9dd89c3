/** Runs one frame of a door's liveness session, from its JPEG to its embeddings. */
import {
  advanceLivenessSession,
  createFrameAnalyzer,
  type FrameAnalyzer,
  type FrameRequest,
  type FrameResult,
} from '../face/index.ts'
import { getLivenessModel, isLivenessInstalled } from './check-liveness.ts'
import { getDetector } from './detect-faces.ts'
import { getEmbeddingModel } from './embedding-models.ts'
import { faceModels } from './face-models.ts'
import { decodePhoto, type Photo } from './read-photo.ts'

export async function openFrame(frame: Photo): Promise<FrameAnalyzer> {
  const models = {
    detector: await getDetector(),
    landmarkModel: faceModels.landmarkModel,
    livenessModel: isLivenessInstalled() ? await getLivenessModel() : undefined,
    getEmbeddingModel,
  }
  return createFrameAnalyzer(models, await decodePhoto(frame))
}

export const evaluateFrame = async (frame: Photo, request: FrameRequest): Promise<FrameResult> =>
  advanceLivenessSession(await openFrame(frame), request)
