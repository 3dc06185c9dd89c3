/** The browser's implementation of platform.ts. */
import { pMapIterable } from 'p-map'
import { InputError, quote } from '../core/index.ts'
import {
  browserRuntime,
  decodeImageInBrowser,
  encodeThumbnail as encodeThumbnailOnCanvas,
  fetchExportedFile,
  findExportedProfile,
  isNetworkExported,
  loadManifest,
} from '../platform/browser/index.ts'
import type * as Platform from './platform.ts'

const DECODE_CONCURRENCY = 4
/** The address space of WebAssembly, and about what a tab may use. */
const MEMORY_LIMIT_BYTES = 2 ** 32

function rejectPath(path: string): Promise<never> {
  const message = `A browser cannot read the path ${quote(path)}. Give each photo as a Blob, from a file input or from fetch.`
  return Promise.reject(new InputError(message))
}

export const PHOTO_KINDS: string =
  'a Blob, the bytes of a file, an image, canvas or video element, an ImageBitmap, ImageData, a VideoFrame, or a picture'

export const runtime: typeof Platform.runtime = browserRuntime
export const loadNetworkList: typeof Platform.loadNetworkList = loadManifest
export const isNetworkAvailable: typeof Platform.isNetworkAvailable = isNetworkExported
export const readMeasuredProfile: typeof Platform.readMeasuredProfile = findExportedProfile
export const encodeThumbnail: typeof Platform.encodeThumbnail = encodeThumbnailOnCanvas
export const openDataset: typeof Platform.openDataset = rejectPath
export const findPictures: typeof Platform.findPictures = ([path]) => rejectPath(path)
export const getMemoryLimitBytes: typeof Platform.getMemoryLimitBytes = () => MEMORY_LIMIT_BYTES

export const decodeImage: typeof Platform.decodeImage = (source, options) =>
  typeof source === 'string' ? rejectPath(source) : decodeImageInBrowser(source, options)

/** `models export` keeps a file's name and drops its directory. The manifest holds the file's measured profile. */
export const readOnnxFile: typeof Platform.readOnnxFile = async (path) => {
  await loadManifest()
  return fetchExportedFile(encodeURIComponent(path.split(/[/\\]/).at(-1)!))
}

export const mapInOrder: typeof Platform.mapInOrder = (
  items,
  map,
  { concurrency = DECODE_CONCURRENCY } = {},
) => pMapIterable(items, map, { concurrency }) as AsyncIterable<never>

export const formatMissingNetworkMessage: typeof Platform.formatMissingNetworkMessage = (name) =>
  `The network ${name} is not among this site's exported files. Install it if "facespace models list" shows that it is missing, and run "facespace models export" again.`
