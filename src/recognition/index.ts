export { computeThreshold } from './calibration/calibration.ts'
export { applyFaceTest, createEdgeReader, type TestedProjection } from './calibration/face-test.ts'
export { findSimilarLabels } from './calibration/leave-one-out.ts'
export { measureProfile } from './calibration/network-profile.ts'
export {
  createEmptyModel,
  type EmptyModelOptions,
  enrollEmbeddings,
  getThreshold,
  identifyEmbedding,
  type ThresholdOptions,
  trainOnEmbeddings,
} from './embeddings.ts'
export { enroll } from './enroll.ts'
export {
  type FaceSelection,
  findCenterFaceIndex,
  findMainFaceIndex,
  selectFacesByConsensus,
} from './face-selection.ts'
export {
  checkFaces,
  DEFAULT_FACE_PIXELS,
  extractFeatures,
  findMostCommonSize,
  type LabelledFace,
  standardizeFace,
} from './face.ts'
export { findEnrolledRows, forget, forgetRows, isInTrainingSet } from './forget.ts'
export { identify, identifyProjected, identifyVectors, PROBE_BATCH_SIZE, projectVectors } from './identify.ts'
export type { ClusterFace } from './matching/cluster.ts'
export {
  clusterFaces,
  type GroupedFace,
  groupFaces,
  isPoorFace,
  suggestMatches,
} from './matching/clustering.ts'
export { SHORTLIST_SIZE } from './matching/embedding-matcher.ts'
export { GalleryIndex } from './matching/gallery-index.ts'
export {
  createGalleryEntry,
  type GalleryEntry,
  type GalleryMatch,
  type GroupFilter,
} from './matching/gallery-shard.ts'
export {
  type Candidate,
  type Distance,
  findSmallestIndices,
  Gallery,
  type Matching,
  type MatchRule,
  rankByVotes,
} from './matching/gallery.ts'
export { computeMeanEmbedding, computeMeanFromSum, type MeanEmbedding } from './matching/mean-embedding.ts'
export {
  findNeighborsExhaustively,
  isExhaustiveSearchAffordable,
  type NeighborSearch,
} from './matching/neighbors.ts'
export type { Identification, Verdict } from './matching/verdict.ts'
export type { EigenfacesParameters } from './methods/eigenfaces.ts'
export { computeCumulativeVariance, projectOntoFaceSpace } from './methods/face-space.ts'
export type { FisherfacesParameters } from './methods/fisherfaces.ts'
export type { ComponentRemoval, EdgeReader, SubsetFitter } from './methods/method.ts'
export { projectOntoDirections } from './methods/pixels.ts'
export { isMethodName, type MethodName, METHODS } from './methods/registry.ts'
export { createSubsetFitter, type Subset } from './methods/subset.ts'
export { checkModel, type FeatureSettings, type Matcher, type Model } from './model/model.ts'
export { packModel, unpackModel } from './model/serialization.ts'
export {
  checkLabels,
  type IdentifyOptions,
  type MatchOptions,
  resolveIdentifyOptions,
  resolveMatching,
  resolveTrainOptions,
  type TrainOptions,
  type TrainSettings,
} from './options.ts'
export { reconstruct, type Reconstruction } from './reconstruct.ts'
export { type ModelSummary, summarise } from './summary.ts'
export { type FaceObservation, TrackIdentifier, type TrackVerdict } from './tracking.ts'
export {
  createMatcher,
  fitModel,
  MAX_TRAINING_VALUES,
  resolveFeatureSettings,
  resolveFitSettings,
  train,
} from './train.ts'
export { compareFaces, type Comparison } from './verify.ts'
export {
  drawEigenfaces,
  drawFaceSheet,
  drawFisherfaces,
  drawMeanFace,
  drawVarianceCurve,
  getFaceSpace,
} from './visualization.ts'
