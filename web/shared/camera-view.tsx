import type { VNode } from 'preact'
import { useEffect, useRef } from 'preact/hooks'
import { type CaptureFrame, openCamera } from './camera.ts'

/** The direction to face. Left and right are the person's own, and so match the mirrored preview. */
export type Direction = 'centre' | 'left' | 'right'

interface CameraViewProps {
  readonly direction?: Direction
  /** Called once, when the camera has started. `signal` aborts when the view is unmounted. */
  readonly onStart: (captureFrame: CaptureFrame, signal: AbortSignal) => Promise<void>
  /** Called when the camera fails or `onStart` rejects. */
  readonly onFailure: (error: unknown) => void
}

/** A mirrored camera preview with a face guide. The camera runs only while this component is mounted. */
export function CameraView({ direction, onStart, onFailure }: CameraViewProps): VNode {
  const video = useRef<HTMLVideoElement>(null)
  useEffect(() => {
    const controller = new AbortController()
    openCamera(video.current!, controller.signal)
      .then((captureFrame) => onStart(captureFrame, controller.signal))
      .catch((error) => controller.signal.aborted || onFailure(error))
    return () => controller.abort()
  }, [])
  return (
    <div class="camera" data-direction={direction}>
      <video ref={video} muted playsInline disablePictureInPicture aria-hidden="true" />
      <div class="camera-guide" />
      {direction && direction !== 'centre' && (
        <svg class={`camera-arrow ${direction}`} viewBox="0 0 48 48" aria-hidden="true">
          <circle cx="24" cy="24" r="24" />
          <path d="M11 24h25M26 13l11 11-11 11" />
        </svg>
      )}
    </div>
  )
}
