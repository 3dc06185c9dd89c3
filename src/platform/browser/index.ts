export { encodeThumbnail } from './canvas.ts'
export { decodeImageInBrowser } from './decode-image.ts'
export {
  fetchExportedFile,
  findExportedProfile,
  isNetworkExported,
  loadManifest,
  type Manifest,
  MANIFEST_FILE,
  MANIFEST_FORMAT,
} from './exported-files.ts'
export { HEIC_DECODER_FILE } from './heic.ts'
export { browserRuntime } from './inference-runtime.ts'
export { inflateInBrowser } from './inflate.ts'
export { type BrowserOptions, configureBrowser } from './runtime-options.ts'
