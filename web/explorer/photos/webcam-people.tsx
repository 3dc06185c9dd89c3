/** Captures people from the webcam, one at a time. Their faces are kept only in this page. */
import type { VNode } from 'preact'
import { useState } from 'preact/hooks'
import { type FaceSample, toFaceSample } from '../../../src/face/index.ts'
import { getErrorMessage } from '../../shared/api.ts'
import { Button } from '../../shared/button.tsx'
import { CameraView } from '../../shared/camera-view.tsx'
import { type CaptureFrame, sleep } from '../../shared/camera.ts'
import { Field } from '../../shared/field.tsx'
import { ErrorNotice } from '../../shared/status.tsx'
import { directoryStore } from '../data/load.ts'
import { FaceImage } from '../face-image.tsx'
import { addFaces, replaceFaces, useDataset } from '../state.ts'
import { findFaces } from './find-faces.ts'

/** Varied images let a method estimate within-person variation. */
const PROMPTS = [
  'Look at the camera',
  'Turn a little to your left',
  'Turn a little to your right',
  'Look at the camera, and smile',
]
const IMAGES_PER_PROMPT = 2
const IMAGE_COUNT = PROMPTS.length * IMAGES_PER_PROMPT
const CAPTURE_INTERVAL_MS = 700

interface CaptureSessionProps {
  readonly onImages: (images: FaceSample[]) => void
  readonly onFailure: (error: unknown) => void
}

function CaptureSession({ onImages, onFailure }: CaptureSessionProps): VNode {
  const [images, setImages] = useState<FaceSample[]>([])
  const [advice, setAdvice] = useState('Starting the camera…')

  async function captureImages(captureFrame: CaptureFrame, signal: AbortSignal): Promise<void> {
    const captured: FaceSample[] = []
    while (captured.length < IMAGE_COUNT) {
      await sleep(CAPTURE_INTERVAL_MS)
      const { faces } = await findFaces(captureFrame(), { near: true, describe: true }, signal)
      if (faces.length === 1) captured.push(faces[0])
      setImages([...captured])
      const progressText = `${captured.length} of ${IMAGE_COUNT} pictures`
      setAdvice(
        ['No face is in view. Come closer, and face the light.', progressText][faces.length] ??
          'One person at a time, please.',
      )
    }
    if (!signal.aborted) onImages(captured)
  }

  return (
    <>
      <p class="capture-instruction" role="status">
        {PROMPTS[Math.floor(images.length / IMAGES_PER_PROMPT)] ?? 'Done'}
      </p>
      <CameraView onStart={captureImages} onFailure={onFailure} />
      <p class="muted" aria-live="polite">
        {advice}
      </p>
      <div class="faces">
        {images.map(({ picture }, index) => (
          <FaceImage key={index} picture={picture} />
        ))}
      </div>
    </>
  )
}

export function WebcamPeople(): VNode {
  const data = useDataset()
  const [name, setName] = useState('')
  const [state, setState] = useState<{ recording?: boolean; error?: string }>({})
  const label = name.trim()
  // Aligned faces are framed differently from cropped ones, so the two cannot be in one data set.
  const appendsToDataset = !data.cropped && data.faces.length > 0

  function addCapturedImages(images: FaceSample[]): void {
    const existingCount = appendsToDataset ? data.faces.filter((face) => face.label === label).length : 0
    const faces = images.map((image, i) => ({
      label,
      ...toFaceSample(image),
      name: `${label}/webcam-${existingCount + i + 1}`,
    }))
    if (appendsToDataset) addFaces(faces, { hasCaptures: true })
    else {
      directoryStore.set(undefined)
      replaceFaces(faces, { name: 'People from the webcam', cropped: false, hasCaptures: true })
    }
    setState({})
  }

  function startCapture(event: Event): void {
    event.preventDefault()
    setState(label ? { recording: true } : { error: 'Type the name of the person at the camera.' })
  }

  return (
    <section class="card stack">
      <h2>Add a person from the webcam</h2>
      {state.recording ? (
        <div class="capture stack">
          <CaptureSession
            onImages={addCapturedImages}
            onFailure={(error) => setState({ error: getErrorMessage(error) })}
          />
          <Button onClick={() => setState({})}>Stop the camera</Button>
        </div>
      ) : (
        <>
          <p class="muted">
            {IMAGE_COUNT} pictures are taken as you follow the prompts.{' '}
            {appendsToDataset
              ? 'They join the loaded faces.'
              : 'They start a new set, in place of what is loaded.'}{' '}
            No picture leaves this page.
          </p>
          <form class="row bottom" onSubmit={startCapture}>
            <Field label="Name" value={name} onValue={setName} />
            <Button submit>Start the camera</Button>
          </form>
          <ErrorNotice message={state.error} />
        </>
      )}
    </section>
  )
}
