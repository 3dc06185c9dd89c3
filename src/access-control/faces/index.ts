export { type ErrorRates, errorRatesSchema, estimateErrorRates } from './error-rates.ts'
export { createFrameReader, type FrameReader, MAX_FRAME_BYTES, MAX_FRAME_PIXELS } from './frame-reader.ts'
export { GalleryCache } from './gallery-cache.ts'
export type { Services } from './services.ts'
