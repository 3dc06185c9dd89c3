export * from './browser.ts'

export {
  type DatasetOptions,
  encodePng,
  findPictures,
  loadModel,
  mapInOrder,
  openDataset,
  readIndices,
  readMat,
  readPicture,
  readSamples,
  type ReadSamplesOptions,
  readSparseTable,
  readTable,
  saveModel,
  writePng,
} from './platform/node/index.ts'
export type {
  Category,
  Dataset,
  Sample,
  SkippedFile,
  Table,
  TableOptions,
  TableSchema,
  TextColumn,
} from './datasets/index.ts'
export type { ReadImageOptions } from './image/index.ts'
export {
  album,
  type Album,
  type AlbumFace,
  calibrateNetwork,
  type EvaluatedFacesOptions,
  evaluatePhotoPairs,
  exportModel,
  installNetworks,
  type InstallOptions,
  listNetworks,
  type NetworkCalibration,
  type NetworkStatus,
  type PhotoPairsEvaluation,
  PhotoPool,
  type PoolOptions,
  readEvaluatedFaces,
  readFaces,
  type ReadFacesOptions,
  removeNetworks,
  updateModel,
  writeAlbum,
  writeReport,
} from './workflows/index.ts'

export { type Server, type ServerOptions, startServer } from './server/index.ts'
