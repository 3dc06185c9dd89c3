export { writeAlbum } from './album-page.ts'
export {
  type Album,
  type AlbumFace,
  type AlbumOptions,
  groupFaces,
  groupPaths,
  groupPhotos,
} from './album.ts'
export { getAnnotatedPaths, writeAnnotatedPhoto } from './annotated-photos.ts'
export { blurFile, blurVideo, type BlurVideoOptions, planBlurredFiles } from './blur-files.ts'
export { blurFaces, type BlurOptions, type BlurredPicture } from './blur.ts'
export { calibrateNetwork, type NetworkCalibration } from './calibrate-network.ts'
export { checkLiveness, isLivenessInstalled } from './check-liveness.ts'
export { detectFaces, type DetectorOptions, refineFace } from './detect-faces.ts'
export { detect } from './detect.ts'
export { createModel, embedFaces } from './embed-faces.ts'
export { bundledEmbeddingModel, getEmbeddingModel, listAvailableDescriptors } from './embedding-models.ts'
export { type EnrollmentResult, enrollPhotos } from './enroll.ts'
export { evaluatePhotoPairs, type PhotoPairsEvaluation } from './evaluate-pairs.ts'
export { type EvaluatedFacesOptions, readEvaluatedFaces } from './evaluated-faces.ts'
export { writeReport } from './evaluation-report.ts'
export {
  exportExplorer,
  exportNetworks,
  type ExportOptions,
  type ExportResult,
  listExplorerNetworkFiles,
} from './export-networks.ts'
export type { AlignedFace } from './extract-faces.ts'
export { loadEmbeddingModel } from './face-models.ts'
export { FaceTracker, type TrackedFace, type TrackerOptions } from './face-tracker.ts'
export { forgetPhotos } from './forget-photos.ts'
export {
  type Appearance,
  findAppearances,
  type IdentifiedFrame,
  identifyVideo,
  type VideoOptions,
} from './identify-video.ts'
export { type IdentifiedFace, identifyPhoto, identifyPhotos } from './identify.ts'
export { writeIllustrations } from './illustrations.ts'
export {
  installNetworks,
  type InstallOptions,
  listNetworks,
  type NetworkStatus,
  removeNetworks,
  selectCatalogEntries,
} from './install-networks.ts'
export type { LabeledPhoto, LabeledPhotos, PhotoReport } from './labeled-photos.ts'
export { exportModel } from './model-export.ts'
export { listAvailableNetworks, selectNetwork } from './network-selection.ts'
export { checkDescriptorOption, getDefaultMethod, photoOptionsFor, type WorkflowOptions } from './options.ts'
export { PhotoPool, type PoolOptions } from './photo-pool.ts'
export { readFaces, type ReadFacesOptions } from './read-faces.ts'
export {
  createThumbnail,
  decodePhoto,
  type Photo,
  type PhotoFace,
  type PhotoFaces,
  type PhotoOptions,
  readPhoto,
} from './read-photo.ts'
export { dispatchPhoto, type PhotoResult, readPhotos } from './read-photos.ts'
export { createTemporaryPool } from './temporary-pool.ts'
export { type PhotoTrainOptions, type TrainingResult, trainOnPhotos } from './train.ts'
export { checkTrainingSize } from './training-size.ts'
export { updateModel } from './update-model.ts'
export { type Verification, verify, type VerifyOptions } from './verify.ts'
