import type { VNode } from 'preact'
import { useRef, useState } from 'preact/hooks'
import type { CaptureAdvice } from '../../src/access-control/index.ts'
import { Button } from './button.tsx'
import { CameraView, type Direction } from './camera-view.tsx'
import { type CaptureFrame, sleep } from './camera.ts'

export type CheckFrame = (frame: Blob) => Promise<CaptureAdvice>

const POSES: readonly { direction: Direction; instruction: string }[] = [
  { direction: 'centre', instruction: 'Look straight at the camera' },
  { direction: 'left', instruction: 'Turn your head a little to your left' },
  { direction: 'right', instruction: 'Turn your head a little to your right' },
  { direction: 'centre', instruction: 'Look at the camera again, and smile' },
]

/** The yaw, in degrees, above which a head counts as turned. */
const MIN_TURN_DEGREES = 10
/** The time allowed for reading an instruction before a photo may be taken. */
const READING_TIME_MS = 1200
const FRAME_INTERVAL_MS = 150

/** Turning to one's own left points the nose to the right of an unmirrored frame. */
const getDirection = (yaw: number): Direction =>
  yaw > MIN_TURN_DEGREES ? 'left' : yaw < -MIN_TURN_DEGREES ? 'right' : 'centre'

interface PoseCaptureProps {
  readonly checkFrame: CheckFrame
  readonly onPhotos: (jpegs: Blob[]) => void
  readonly onFailure: (error: unknown) => void
  readonly onCancel: () => void
}

/** Prompts for each pose in turn, and keeps the first usable frame of each. */
export function PoseCapture({ checkFrame, onPhotos, onFailure, onCancel }: PoseCaptureProps): VNode {
  const [index, setIndex] = useState(0)
  const [advice, setAdvice] = useState('Starting the camera…')
  const skippedIndex = useRef(-1)

  async function capturePose(poseIndex: number, captureFrame: CaptureFrame): Promise<Blob[]> {
    const earliestCaptureTime = performance.now() + READING_TIME_MS
    setIndex(poseIndex)
    setAdvice('')
    while (skippedIndex.current !== poseIndex) {
      const [frame, ready] = [captureFrame(), performance.now() >= earliestCaptureTime]
      const feedback = await checkFrame(frame)
      const matchesPose = getDirection(feedback.pose?.yaw ?? 0) === POSES[poseIndex].direction
      if (feedback.usable && matchesPose && ready) return [frame]
      setAdvice(
        !feedback.usable
          ? feedback.advice
          : matchesPose
            ? 'Good. Hold still.'
            : 'The photo is taken as soon as you do.',
      )
      await sleep(FRAME_INTERVAL_MS)
    }
    return []
  }

  async function captureAllPoses(captureFrame: CaptureFrame, signal: AbortSignal): Promise<void> {
    const photos: Blob[] = []
    for (const poseIndex of POSES.keys()) photos.push(...(await capturePose(poseIndex, captureFrame)))
    if (!signal.aborted) onPhotos(photos)
  }

  return (
    <>
      <div role="status">
        <p class="hint">
          Photo {index + 1} of {POSES.length}
        </p>
        <p class="capture-instruction">{POSES[index].instruction}</p>
      </div>
      <CameraView direction={POSES[index].direction} onStart={captureAllPoses} onFailure={onFailure} />
      <p class="capture-advice" aria-live="polite">
        {advice}
      </p>
      <div class="row">
        <Button onClick={onCancel}>Stop the camera</Button>
        <Button disabled={index === 0} onClick={() => (skippedIndex.current = index)}>
          Skip this pose
        </Button>
      </div>
    </>
  )
}
