import { checkPicture, type Picture } from '../image/index.ts'
import type { Face } from './face.ts'

type Color = readonly [number, number, number]

const GOOD_QUALITY_COLOR: Color = [0, 230, 118]
const POOR_QUALITY_COLOR: Color = [255, 171, 0]
const OUTLINE_COLOR: Color = [0, 0, 0]

/**
 * Returns an RGB copy of `image` with each face's box and landmarks: green, or amber if it has a quality
 * problem.
 */
export function drawFaces(image: Picture, faces: readonly Face[]): Picture {
  checkPicture(image, 'The picture')
  const { width, height, channels } = image
  const data = new Uint8Array(3 * width * height)
  if (channels === 3) data.set(image.data)
  else
    for (let i = 0; i < width * height; i++) data[3 * i] = data[3 * i + 1] = data[3 * i + 2] = image.data[i]

  const fillRectangle = ([left, top, right, bottom]: number[], padding: number, color: Color): void => {
    for (
      let y = Math.max(0, Math.round(top - padding));
      y < Math.min(height, Math.round(bottom + padding));
      y++
    )
      for (
        let x = Math.max(0, Math.round(left - padding));
        x < Math.min(width, Math.round(right + padding));
        x++
      )
        data.set(color, 3 * (y * width + x))
  }
  for (const { box, landmarks, quality } of faces) {
    const [left, top, right, bottom] = [box.x, box.y, box.x + box.width, box.y + box.height]
    const color = quality.problems.length > 0 ? POOR_QUALITY_COLOR : GOOD_QUALITY_COLOR
    // Line width scales with the image, to stay visible when zoomed out. Dot size scales with the face.
    const halfLineWidth = Math.max(1, Math.min(Math.max(width, height) / 600, box.height / 30))
    const edges = [left, right]
      .map((x) => [x, top, x, bottom])
      .concat([top, bottom].map((y) => [left, y, right, y]))
    for (const edge of edges) fillRectangle(edge, halfLineWidth + 1, OUTLINE_COLOR)
    for (const edge of edges) fillRectangle(edge, halfLineWidth, color)
    for (const { x, y } of Object.values(landmarks))
      fillRectangle([x, y, x, y], Math.max(1, box.height / 80), color)
  }
  return { width, height, channels: 3, data }
}
