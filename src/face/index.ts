export { alignFace, type AlignmentPoint, type AlignmentTemplate, faceTemplate } from './alignment.ts'
export { getCameraAdvice } from './camera-advice.ts'
export {
  type CatalogEntry,
  getCatalogEntry,
  NETWORK_CATALOG,
  type WeightFile,
  type WeightSource,
} from './catalog.ts'
export { convertWeights } from './conversion/convert-weights.ts'
export { type DetectOptions, type FaceDetector, runDetector, type SearchMode } from './detection/detector.ts'
export { drawFaces } from './draw-faces.ts'
export { createArcFaceModel, formatCause } from './embedding/arcface.ts'
export type { EmbeddingModel, EmbedOptions } from './embedding/embedding-model.ts'
export {
  checkComparable,
  dequantizeEmbedding,
  dequantizeEmbeddings,
  type EmbeddedFace,
  type Embedding,
  type EmbeddingSource,
  type FaceInput,
  type FaceSample,
  findEmbedding,
  getPicture,
  linkEmbedding,
  quantizeEmbedding,
  requireEmbedding,
  stackEmbeddings,
  toFaceSample,
} from './embedding/embedding.ts'
export type { ImpostorDistribution, MeasuredProfile, ScoreProfile } from './embedding/score-profile.ts'
export { computeDistance, toVector, type VectorInput } from './embedding/vector.ts'
export {
  type Box,
  computeArea,
  computeIntersectionArea,
  computeIou,
  type Face,
  type Landmarks,
  type Point,
  type Pose,
  type Quality,
  type QualityProblem,
  type QualityProblemCode,
} from './face.ts'
export { computeLandmarks } from './landmarks/geometry.ts'
export { type ChallengePrompt, type LivenessFailure, MAX_CHALLENGE_MS } from './liveness/challenge.ts'
export { checkFrames, type Liveness } from './liveness/check-frames.ts'
export { createFrameAnalyzer } from './liveness/frame-analyzer.ts'
export type { LivenessModel } from './liveness/liveness-model.ts'
export {
  advanceLivenessSession,
  createLivenessSession,
  type FrameAnalyzer,
  type FrameRequest,
  type FrameResult,
  getRequiredTurnCount,
  type LivenessEvidence,
  type LivenessRequirement,
  type LivenessSession,
} from './liveness/session.ts'
export { getRegionBox, type Region } from './region.ts'
export {
  createFaceModels,
  type FaceModels,
  findEmbeddingNetworkName,
  getEmbeddingProfile,
  hasMeasuredProfile,
  setMeasuredProfileLookup,
} from './registry.ts'
export { type InferenceRuntime, type InferenceSession, RuntimeLoadError } from './runtime.ts'
export { EmbeddingCache } from './tracking/embedding-cache.ts'
export { FaceLocator, trackFace } from './tracking/face-locator.ts'
export { fillTrackGaps } from './tracking/fill-gaps.ts'
