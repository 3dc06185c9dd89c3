import type { VNode } from 'preact'
import { useEffect, useMemo, useRef, useState } from 'preact/hooks'
import type { MAX_ENROLLMENT_PHOTOS } from '../../src/access-control/index.ts'
import { getErrorMessage } from './api.ts'
import { Button } from './button.tsx'
import { encodeJpeg } from './camera.ts'
import { type CheckFrame, PoseCapture } from './capture-poses.tsx'
import { FileField } from './field.tsx'
import { ErrorNotice } from './status.tsx'
import { useAction } from './use-action.ts'

const MAX_PHOTOS: typeof MAX_ENROLLMENT_PHOTOS = 10
const MAX_UPLOAD_SIDE = 1600

/** Encodes a photo as base64, as the enrollment endpoints expect. */
export function toBase64(photo: Blob): Promise<string> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader()
    reader.addEventListener('load', () => resolve(String(reader.result).split(',')[1] ?? ''))
    reader.addEventListener('error', () => reject(reader.error))
    reader.readAsDataURL(photo)
  })
}

/**
 * Downscales a photo and strips its metadata. A format that the browser cannot decode is returned unchanged,
 * since the server decodes more formats.
 */
async function downscalePhoto(file: File): Promise<Blob> {
  const bitmap = await createImageBitmap(file).catch(() => undefined)
  if (!bitmap) return file
  const jpeg = encodeJpeg(bitmap, MAX_UPLOAD_SIDE)
  bitmap.close()
  return jpeg
}

function Thumbnails({ photos, onChange }: Pick<ReviewProps, 'photos' | 'onChange'>): VNode {
  const urls = useMemo(() => photos.map((photo) => URL.createObjectURL(photo)), [photos])
  useEffect(() => () => urls.forEach((url) => URL.revokeObjectURL(url)), [urls])
  return (
    <ul class="capture-photos">
      {urls.map((url, index) => (
        <li key={url}>
          <img src={url} alt="" />
          <p class="hint">Photo {index + 1}</p>
          <Button
            kind="quiet"
            label={`Remove photo ${index + 1}`}
            onClick={() => onChange(photos.toSpliced(index, 1))}
          >
            Remove
          </Button>
        </li>
      ))}
    </ul>
  )
}

interface CaptureProps {
  /**
   * Called when the user accepts the photos. If it returns a promise, its busy and error states are shown.
   */
  readonly onPhotos: (photos: Blob[]) => unknown
  /** Asks the server whether a frame is usable, and if not, why. */
  readonly checkFrame: CheckFrame
}

/**
 * Collects enrollment photos, from guided poses at the camera or from files. The camera starts only on
 * request.
 */
export function PhotoCapture({ onPhotos, checkFrame }: CaptureProps): VNode {
  const [state, setState] = useState<{ recording?: boolean; photos?: Blob[]; error?: string }>({})
  const showError = (error: unknown): void => setState({ error: getErrorMessage(error) })
  const container = useRef<HTMLDivElement>(null)
  // Each step unmounts the button that led to it, so move the focus to the new step.
  useEffect(() => {
    if (document.activeElement === document.body) container.current!.focus()
  }, [state])

  async function loadFiles(files: File[]): Promise<void> {
    if (files.length > MAX_PHOTOS)
      throw new Error(`That is ${files.length} files. Choose up to ${MAX_PHOTOS}.`)
    const photos: Blob[] = []
    for (const file of files) photos.push(await downscalePhoto(file))
    setState({ photos })
  }

  return (
    <div ref={container} class="capture stack" role="group" aria-label="Photos" tabIndex={-1}>
      {state.recording ? (
        <PoseCapture
          checkFrame={checkFrame}
          onPhotos={(photos) => setState({ photos })}
          onFailure={showError}
          onCancel={() => setState({})}
        />
      ) : state.photos?.length ? (
        // The key resets an error message that refers to a photo by a number that has since changed.
        <Review
          key={state.photos.length}
          photos={state.photos}
          onPhotos={onPhotos}
          onChange={(photos) => setState({ photos })}
        />
      ) : (
        <>
          <ErrorNotice message={state.error} />
          <p>Face the light, with nobody else in view. Four photos are taken as you follow the prompts.</p>
          <div class="row">
            <Button kind="primary" large onClick={() => setState({ recording: true })}>
              Start the camera
            </Button>
          </div>
          <FileField
            label="Or upload photos"
            hint={`Choose 3 to ${MAX_PHOTOS} recent photos, each with one face.`}
            accept="image/*"
            multiple
            onFiles={(files) => loadFiles(files).catch(showError)}
          />
        </>
      )}
    </div>
  )
}

type ReviewProps = Pick<CaptureProps, 'onPhotos'> & { photos: Blob[]; onChange: (photos: Blob[]) => void }

function Review({ photos, onPhotos, onChange }: ReviewProps): VNode {
  const { run, busy, error } = useAction()
  return (
    <>
      <Thumbnails photos={photos} onChange={onChange} />
      <p class="muted" role="status">
        The photos are measured and then discarded. Only the measurements are kept.
      </p>
      <ErrorNotice message={error} />
      <div class="row">
        <Button kind="primary" busy={busy} onClick={() => run(() => onPhotos(photos))}>
          Use these photos
        </Button>
        <Button disabled={busy} onClick={() => onChange([])}>
          Start again
        </Button>
      </div>
    </>
  )
}
