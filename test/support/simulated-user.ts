/** A simulated user in front of a kiosk's camera, made of the frames of a clip. */
import type { Page } from 'playwright-core'
import { type ClipName, readClipFrames } from './clips.ts'

/**
 * Runs in the page. The head follows the on-screen arrow, and advances by one image for each frame that the
 * kiosk sends. A clip played in real time would miss its turns on a busy machine.
 */
async function installFakeCamera({ pictures, frontal }) {
  const bitmaps = await Promise.all(
    pictures.map((text) =>
      createImageBitmap(new Blob([Uint8Array.from(atob(text), (c) => c.charCodeAt(0))])),
    ),
  )
  const { width, height } = bitmaps[0]
  const originalFetch = (globalThis.plainFetch ??= fetch)
  let frameIndex = frontal
  let draw

  navigator.mediaDevices.getUserMedia = async () => {
    const canvas = Object.assign(document.createElement('canvas'), { width, height })
    const stream = (globalThis.lastStream = canvas.captureStream())
    frameIndex = frontal
    draw = () => canvas.getContext('2d').drawImage(bitmaps[frameIndex], 0, 0)
    const timer = setInterval(() => (stream.active ? draw() : clearInterval(timer)), 100)
    return stream
  }

  globalThis.fetch = async (url, options) => {
    if (!String(url).endsWith('/frame')) return originalFetch(url, options)
    // The preview is mirrored, so an arrow in the left half of the screen prompts a turn to the user's own
    // left.
    const arrow = document.querySelector('.camera-arrow')?.getBoundingClientRect()
    const targetIndex = !arrow ? frontal : arrow.x < innerWidth / 2 ? 0 : bitmaps.length - 1
    frameIndex += Math.sign(targetIndex - frameIndex)
    draw()
    const framePresented = new Promise((resolve) =>
      document.querySelector('video').requestVideoFrameCallback(resolve),
    )
    return (await Promise.all([originalFetch(url, options), framePresented]))[0]
  }
}

/**
 * Replaces the page's camera until it is reloaded. The page's `lastStream` is the most recent camera stream.
 */
export async function simulateUser(page: Page, name: ClipName) {
  const { frontal, left, right } = await readClipFrames(name)
  const pictures = [...left.toReversed(), frontal, ...right].map((jpeg) => jpeg.toString('base64'))
  await page.evaluate(installFakeCamera, { pictures, frontal: left.length })
}
