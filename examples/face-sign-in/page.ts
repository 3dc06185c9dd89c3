/** The page only chooses good frames and sends them. It makes no decision, because a user can change its code. */
import { detect, type Face, getCameraAdvice } from 'facespace'

const FRAME_COUNT = 3
const FRAME_INTERVAL_MS = 200
const CAPTURE_TIMEOUT_MS = 30_000

const video = document.querySelector('video')!
const form = document.querySelector('form')!
const fieldset = document.querySelector('fieldset')!
const status = document.querySelector('[role=status]')!

/** What the user must change, or undefined if the frame is usable. */
function getAdvice(faces: Face[]): string | undefined {
  if (faces.length !== 1) return 'Face the camera, alone.'
  const [{ quality, pose }] = faces
  return quality.problems.length > 0 ? getCameraAdvice(quality.problems[0], pose) : undefined
}

/** Returns JPEG frames, in base64, that each show one face with no quality problem. */
async function captureFrames(): Promise<string[]> {
  const stream = await navigator.mediaDevices.getUserMedia({ video: { facingMode: 'user', width: 640 } })
  try {
    video.srcObject = stream
    await video.play()
    const canvas = new OffscreenCanvas(video.videoWidth, video.videoHeight)
    const frames = new Set<string>()
    let deadline: number | undefined
    while (frames.size < FRAME_COUNT) {
      canvas.getContext('2d')!.drawImage(video, 0, 0)
      const faces = await detect(canvas, { search: 'near' })
      // The first call downloads the networks, which does not count towards the timeout.
      deadline ??= Date.now() + CAPTURE_TIMEOUT_MS
      const advice = getAdvice(faces)
      if (Date.now() > deadline) throw new Error(`No usable picture was taken. ${advice ?? ''}`)
      status.textContent = advice ?? 'Look at the camera.'
      if (!advice) {
        const jpeg = await canvas.convertToBlob({ type: 'image/jpeg', quality: 0.9 })
        frames.add((await jpeg.bytes()).toBase64())
      }
      await new Promise((resolve) => setTimeout(resolve, FRAME_INTERVAL_MS))
    }
    return [...frames]
  } finally {
    for (const track of stream.getTracks()) track.stop()
  }
}

form.addEventListener('submit', async (event) => {
  event.preventDefault()
  const action = (event.submitter as HTMLButtonElement).value
  const name = new FormData(form).get('name')
  // Disabling the fieldset removes the keyboard focus, so it is restored afterwards.
  const focusedElement = document.activeElement as HTMLElement
  fieldset.disabled = true
  status.textContent = 'Starting the camera…'
  try {
    const body = JSON.stringify({ name, frames: await captureFrames() })
    status.textContent = 'Checking…'
    const headers = { 'content-type': 'application/json' }
    const response = await fetch(`/api/${action}`, { method: 'POST', headers, body })
    const result = await response.json()
    status.textContent = response.ok ? `Signed in as ${result.name}.` : result.message
  } catch (error) {
    status.textContent = (error as Error).message
  } finally {
    fieldset.disabled = false
    focusedElement.focus()
  }
})
