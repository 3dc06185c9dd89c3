import type { Picture, Size } from './picture.ts'

/** The pixels of `image` inside `box`, or undefined if there are none. */
export function cropImage(
  image: Picture,
  box: Size & { readonly x: number; readonly y: number },
): Picture | undefined {
  const [left, top] = [Math.max(0, Math.round(box.x)), Math.max(0, Math.round(box.y))]
  const width = Math.min(image.width, Math.round(box.x + box.width)) - left
  const height = Math.min(image.height, Math.round(box.y + box.height)) - top
  if (width < 1 || height < 1) return undefined
  const { channels } = image
  const data = new Uint8Array(width * height * channels)
  for (let y = 0; y < height; y++) {
    const start = ((top + y) * image.width + left) * channels
    data.set(image.data.subarray(start, start + width * channels), y * width * channels)
  }
  return { width, height, channels, data }
}
