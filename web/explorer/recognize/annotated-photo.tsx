import type { VNode } from 'preact'
import { useEffect, useRef, useState } from 'preact/hooks'
import type { DetectionResult } from '../photos/worker.ts'

const MAX_SIDE = 720

function drawDetections(
  canvas: HTMLCanvasElement,
  bitmap: ImageBitmap,
  { width, height, faces }: DetectionResult,
): void {
  const scale = MAX_SIDE / Math.max(width, height)
  Object.assign(canvas, { width: Math.ceil(width * scale), height: Math.ceil(height * scale) })
  const context = canvas.getContext('2d')!
  context.drawImage(bitmap, 0, 0, canvas.width, canvas.height)
  bitmap.close()
  Object.assign(context, { lineWidth: 4, strokeStyle: '#6fd0c5', font: 'bold 24px sans-serif' })
  for (const [index, { box }] of faces.entries()) {
    const [x, y] = [box.x * scale, box.y * scale]
    context.strokeRect(x, y, box.width * scale, box.height * scale)
    if (faces.length === 1) return
    const number = String(index + 1)
    context.fillStyle = '#6fd0c5'
    context.fillRect(x, y, context.measureText(number).width + 10, 28)
    context.fillStyle = '#0b1f1d'
    context.fillText(number, x + 4, y + 22)
  }
}

/** Shows a photo with a box around each face. A format that the browser itself cannot decode is not shown. */
export function AnnotatedPhoto({ photo, found }: { photo: Blob; found: DetectionResult }): VNode {
  const canvas = useRef<HTMLCanvasElement>(null)
  const [drawn, setDrawn] = useState(false)
  useEffect(() => {
    createImageBitmap(photo)
      .then((bitmap) => drawDetections(canvas.current!, bitmap, found))
      .then(
        () => setDrawn(true),
        () => setDrawn(false),
      )
  }, [photo, found])
  return (
    <canvas
      ref={canvas}
      class="face"
      hidden={!drawn}
      role="img"
      aria-label="The photo, with its faces marked"
    />
  )
}
