export { writeAtomic } from './atomic-write.ts'
export { type BrowserFile, getPackagePath, listBrowserFiles } from './browser-files.ts'
export { mapInOrder, readSamples, type ReadSamplesOptions } from './concurrency.ts'
export { getSampleGroups } from './datasets/groups.ts'
export { readIndices } from './datasets/indices.ts'
export { parseMatRowName, readMat, readMatRow } from './datasets/mat.ts'
export { type DatasetOptions, findPictures, type FindPicturesOptions, openDataset } from './datasets/open.ts'
export { readSparseTable, readStoredTable, readTable } from './datasets/table.ts'
export { walkDirectory } from './datasets/walk.ts'
export { withFileLock } from './file-lock.ts'
export { getErrorReason, readBytes, readFileHead, statFile, tryStat } from './files.ts'
export {
  encodeJpeg,
  encodePng,
  encodeThumbnail,
  readPicture,
  writeDrawing,
  writePng,
} from './images/image-file.ts'
export { nodeRuntime } from './inference-runtime.ts'
export { isLoopback } from './loopback.ts'
export { loadModel, saveModel } from './model-file.ts'
export { findNearestRows, findNeighbors } from './neighbor-search.ts'
export { getModelsDirectory, getNetworkFilePath, isNetworkAvailable } from './network-files.ts'
export { readOnnxFile } from './onnx-file.ts'
export { checkOutputFiles, type OutputFile, writeOutput } from './output-file.ts'
export { decodePath, encodePath, encodeUrlSegment } from './path-encoding.ts'
export { createPrivateFile } from './private-file.ts'
export { ProcessPool, serveRequests, WorkerFailureError } from './process-pool.ts'
export { readMeasuredProfile, writeMeasuredProfile } from './profile-files.ts'
export { syncPath } from './sync-path.ts'
export {
  hasVideoExtension,
  isVideoFile,
  MAX_FRAME_RATE,
  probeVideo,
  readVideoFrames,
} from './video/read-video.ts'
export { canWriteVideo, writeVideo } from './video/write-video.ts'
export { fetchWeightFile } from './weight-download.ts'
