import { type Picture, toGrayscale } from '../../image/index.ts'
import { alignFace, faceTemplate } from '../alignment.ts'
import { type FaceDetector, runDetector } from '../detection/detector.ts'
import type { EmbeddingModel } from '../embedding/embedding-model.ts'
import { type Embedding, quantizeEmbedding } from '../embedding/embedding.ts'
import type { Face } from '../face.ts'
import type { LandmarkModel } from '../landmarks/landmark-model.ts'
import { fitFace } from '../tracking/face-locator.ts'
import { findScoringProblem } from './check-frames.ts'
import { computeFrameHash } from './frame-hash.ts'
import type { LivenessModel } from './liveness-model.ts'
import type { FrameAnalyzer, FrameFace } from './session.ts'

export interface FrameModels {
  readonly detector: FaceDetector
  readonly landmarkModel: LandmarkModel
  /** Undefined if none is installed. */
  readonly livenessModel?: LivenessModel
  getEmbeddingModel(descriptor: string): Promise<EmbeddingModel>
}

/** The size of the aligned face on which the limits of the parallax test were tuned. */
const PARALLAX_TEMPLATE = faceTemplate({ width: 80, height: 96 })

export function createFrameAnalyzer(models: FrameModels, image: Picture): FrameAnalyzer {
  const { detector, landmarkModel, livenessModel } = models
  const toFrameFace = (face: Face): FrameFace => ({
    ...face,
    // Few frames reach the parallax test, so the face is aligned on demand.
    get picture(): Picture {
      return toGrayscale(alignFace(image, face, PARALLAX_TEMPLATE))
    },
  })
  return {
    width: image.width,
    detectFaces: async () => (await runDetector(detector, image, { search: 'near' })).map(toFrameFace),
    async trackFace(region) {
      const face = await fitFace(landmarkModel, image, region, 1)
      return face && toFrameFace(face)
    },
    scoreLiveness: async (face) =>
      livenessModel && {
        score: findScoringProblem(image, face) ? undefined : await livenessModel.computeScore(image, face),
        hash: computeFrameHash(image),
        thresholds: livenessModel.thresholds,
      },
    async embedFace(face, descriptor): Promise<Embedding> {
      const model = await models.getEmbeddingModel(descriptor)
      return quantizeEmbedding(model.id, await model.embed(image, face))
    },
  }
}
