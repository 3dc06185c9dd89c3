export {
  type Arrow,
  type Axis,
  type Chart,
  drawChart,
  escapeXml,
  getSeriesColor,
  MAX_SERIES,
  type Series,
  truncateMiddle,
} from './chart.ts'
export { decodeBmp } from './codecs/bmp.ts'
export {
  CAMERA_RAW_REASON,
  checkImageDimensions,
  detectImageFormat,
  hasCameraRawExtension,
  hasImageExtension,
  IMAGE_FORMAT_NAMES,
  type ImageFormat,
  type ReadImageOptions,
} from './codecs/formats.ts'
export { checkHeicNotTruncated, decodeWithLibheif, type Libheif } from './codecs/heic.ts'
export { createImageFromRgba } from './codecs/pixels.ts'
export { decodePnm } from './codecs/pnm.ts'
export { cropImage } from './crop.ts'
export { drawContactSheet, drawLevels, drawSigned } from './draw.ts'
export {
  extractGradientFeatures,
  extractThumbnailFeatures,
  GRADIENT_INPUT_SIZE,
  GRADIENT_PART_LENGTHS,
  GRADIENT_ZERO_POINT,
  THUMBNAIL_FEATURE_COUNT,
} from './gradient-features.ts'
export { type Lighting, LIGHTING_NORMALIZERS } from './lighting.ts'
export { obscureRegion } from './obscure.ts'
export { checkPicture, isValidSize, type Picture, type Size, toGrayscale } from './picture.ts'
export { blurPlane, createPlane, type Plane } from './plane.ts'
export { limitPixelCount, resize } from './resize.ts'
export { downsample, type Similarity, type TensorFormat, transformPoint, warp, warpToTensor } from './warp.ts'
