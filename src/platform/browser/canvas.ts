/** Moves pixels between images and the browser's drawable objects. */
import { InputError } from '../../core/index.ts'
import type { Box } from '../../face/index.ts'
import { checkImageDimensions, createImageFromRgba, type Picture, type Size } from '../../image/index.ts'

export type Drawable = Exclude<CanvasImageSource, SVGImageElement>

const DRAWABLE_CLASSES = [
  'HTMLImageElement',
  'HTMLVideoElement',
  'HTMLCanvasElement',
  'OffscreenCanvas',
  'ImageBitmap',
  'VideoFrame',
]
/** A canvas of up to this many pixels, a 4K frame, is kept for the next call. */
const MAX_CACHED_PIXELS = 4096 * 2160

let cachedContext: OffscreenCanvasRenderingContext2D | undefined

/** Tests the class name, because a Worker has no element classes and an iframe has its own. */
export const getClassName = (value: unknown): string => Object.prototype.toString.call(value).slice(8, -1)

export const isDrawable = (value: unknown): value is Drawable =>
  DRAWABLE_CLASSES.includes(getClassName(value))

/** The intrinsic size of `source`, whatever its size on the page. */
function getDrawableSize(source: Drawable): Size {
  if ('videoWidth' in source) {
    if (source.readyState < source.HAVE_CURRENT_DATA)
      throw new InputError('the video has no frame yet: wait for its loadeddata event')
    return { width: source.videoWidth, height: source.videoHeight }
  }
  if ('displayWidth' in source) {
    if (source.displayWidth === 0) throw new InputError('the VideoFrame is closed')
    return { width: source.displayWidth, height: source.displayHeight }
  }
  return 'naturalWidth' in source ? { width: source.naturalWidth, height: source.naturalHeight } : source
}

/** Copies the current pixels of `source`, composited over white. Each error message is a clause. */
export function readDrawable(source: Drawable): Picture {
  const { width, height } = getDrawableSize(source)
  checkImageDimensions(width, height)
  const context =
    cachedContext?.canvas.width === width && cachedContext.canvas.height === height
      ? cachedContext
      : new OffscreenCanvas(width, height).getContext('2d', { willReadFrequently: true })!
  // A canvas stays unreadable once an image from another origin has been drawn on it.
  cachedContext = undefined
  try {
    context.globalCompositeOperation = 'copy'
    context.drawImage(source, 0, 0, width, height)
    const { data } = context.getImageData(0, 0, width, height)
    if (width * height <= MAX_CACHED_PIXELS) cachedContext = context
    return createImageFromRgba(width, height, data)
  } catch (error) {
    if ((error as Error).name !== 'SecurityError') throw error
    throw new InputError(
      'it comes from another origin: set its crossOrigin attribute, and serve it with CORS',
    )
  }
}

/** Encodes the region `crop` of `image` as a square JPEG of `side` pixels. `quality` is from 1 to 100. */
export async function encodeThumbnail(
  { width, channels, data }: Picture,
  crop: Box,
  side: number,
  quality: number,
): Promise<Uint8Array> {
  const pixels = new ImageData(crop.width, crop.height)
  pixels.data.fill(255)
  for (let y = 0, target = 0; y < crop.height; y++) {
    for (let x = 0; x < crop.width; x++, target += 4) {
      const source = channels * ((crop.y + y) * width + crop.x + x)
      for (let c = 0; c < 3; c++) pixels.data[target + c] = data[source + (c % channels)]
    }
  }
  const resizeOptions = { resizeWidth: side, resizeHeight: side, resizeQuality: 'high' } as const
  const canvas = new OffscreenCanvas(side, side)
  canvas.getContext('bitmaprenderer')!.transferFromImageBitmap(await createImageBitmap(pixels, resizeOptions))
  return (await canvas.convertToBlob({ type: 'image/jpeg', quality: quality / 100 })).bytes()
}
