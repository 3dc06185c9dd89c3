/** What `facespace` is in a browser bundle: the layers that need neither files nor native code. */
export * from './subspace/index.ts'

export { drawChart, type Axis, type Chart, type Series } from './image/chart.ts'
export { drawContactSheet } from './image/draw.ts'
export { toGrayscale, type Picture, type Size } from './image/picture.ts'
export { resize } from './image/resize.ts'
export { syntheticFaces } from './datasets/synthetic/faces.ts'

export type { LabelledFace } from './recognition/face.ts'
export {
  Gallery,
  type Candidate,
  type Distance,
  type Matching,
  type MatchRule,
} from './recognition/matching/gallery.ts'
export { identify } from './recognition/identify.ts'
export {
  drawEigenfaces,
  drawFisherfaces,
  drawMeanFace,
  drawVarianceCurve,
} from './recognition/visualization.ts'
export type { MethodName } from './recognition/methods/registry.ts'
export { packModel, unpackModel } from './recognition/model/serialization.ts'
export type { Model } from './recognition/model/model.ts'
export { summarise, type ModelSummary } from './recognition/summary.ts'
export { enroll, forget, isInTrainingSet } from './recognition/enroll.ts'
export type { IdentifyOptions, MatchOptions, TrainOptions } from './recognition/options.ts'
export { reconstruct, type Reconstruction } from './recognition/reconstruct.ts'
export { train } from './recognition/train.ts'
export { compareFaces, type Comparison } from './recognition/verify.ts'
export { TrackIdentifier, type FaceObservation, type TrackVerdict } from './recognition/tracking.ts'
export type { Identification, Verdict } from './recognition/matching/verdict.ts'
export {
  quantizeEmbedding,
  type Embedding,
  type FaceInput,
  type FaceSample,
} from './face/embedding/embedding.ts'
export { groupFaces } from './recognition/matching/clustering.ts'

export * from './evaluation/index.ts'
