/** Captures JPEG frames from the camera. Every error has a message that can be shown to the user. */

/** Captures the current frame. Only the preview is mirrored, not the frame. */
export type CaptureFrame = () => Blob

/**
 * In pixels. A face near the camera is still much larger than the embedding model's input, and a frame
 * uploads quickly.
 */
const MAX_FRAME_SIDE = 640

const NO_CAMERA_MESSAGE = 'No camera was found. Connect one and try again.'
const CAMERA_STOPPED_MESSAGE = 'The camera has stopped. Check its connection and try again.'
const CAMERA_ERROR_MESSAGES: Record<string, string> = {
  NotAllowedError: 'The camera is blocked. Allow it in the browser’s settings for this site, and try again.',
  NotFoundError: NO_CAMERA_MESSAGE,
  OverconstrainedError: NO_CAMERA_MESSAGE,
  NotReadableError: 'The camera is busy. Close other programs that use it, and try again.',
}

/** Encodes `image` as a JPEG with no metadata, downscaled so that neither side exceeds `maxSide` pixels. */
export function encodeJpeg(image: HTMLVideoElement | ImageBitmap, maxSide: number): Blob {
  const [width, height] =
    image instanceof ImageBitmap ? [image.width, image.height] : [image.videoWidth, image.videoHeight]
  const scale = Math.min(1, maxSide / Math.max(width, height))
  const canvas = document.createElement('canvas')
  canvas.width = Math.max(1, Math.round(width * scale))
  canvas.height = Math.max(1, Math.round(height * scale))
  const context = canvas.getContext('2d', { alpha: false, willReadFrequently: true })!
  context.imageSmoothingQuality = 'high'
  context.drawImage(image, 0, 0, canvas.width, canvas.height)
  // toBlob waits for the browser to be idle, which on a busy tablet can be a second for each frame.
  const encoded = atob(canvas.toDataURL('image/jpeg', 0.9).split(',')[1])
  const bytes = Uint8Array.from(encoded, (character) => character.charCodeAt(0))
  return new Blob([bytes], { type: 'image/jpeg' })
}

async function openStream(): Promise<MediaStream> {
  if (!isSecureContext)
    throw new Error('Browsers give a camera only to secure pages. Open this page at its https:// address.')
  try {
    return await navigator.mediaDevices.getUserMedia({
      video: { facingMode: 'user', width: { ideal: 640 }, height: { ideal: 480 } },
    })
  } catch (cause) {
    const { name } = cause as Error
    throw new Error(CAMERA_ERROR_MESSAGES[name] ?? `The camera did not start (${name}). Try again.`, {
      cause,
    })
  }
}

/** Plays the camera in `video` until `signal` aborts. */
export async function openCamera(video: HTMLVideoElement, signal: AbortSignal): Promise<CaptureFrame> {
  const stream = await openStream()
  const stopStream = (): void => {
    for (const track of stream.getTracks()) track.stop()
    video.srcObject = null
  }
  // `signal` may have aborted while the permission prompt was open.
  if (signal.aborted) stopStream()
  signal.throwIfAborted()
  signal.addEventListener('abort', stopStream)
  video.srcObject = stream
  await video.play()
  return () => {
    signal.throwIfAborted()
    if (!stream.active) throw new Error(CAMERA_STOPPED_MESSAGE)
    return encodeJpeg(video, MAX_FRAME_SIDE)
  }
}

export const sleep = (milliseconds: number): Promise<void> =>
  new Promise((resolve) => setTimeout(resolve, milliseconds))
