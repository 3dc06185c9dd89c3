import { type Picture, toGrayscale } from '../picture.ts'

/** Wraps RGB pixels as an image, which has one channel if every pixel is gray. */
export function createImageFromRgb(width: number, height: number, data: Uint8Array): Picture {
  const image: Picture = { width, height, channels: 3, data }
  for (let offset = 0; offset < data.length; offset += 3) {
    if (data[offset] !== data[offset + 1] || data[offset] !== data[offset + 2]) return image
  }
  return toGrayscale(image)
}

/** Composites RGBA pixels over white. */
export function createImageFromRgba(
  width: number,
  height: number,
  rgba: Uint8Array | Uint8ClampedArray,
): Picture {
  const data = new Uint8Array(width * height * 3)
  const [source, target] = [new DataView(rgba.buffer, rgba.byteOffset), new DataView(data.buffer)]
  for (
    let sourceOffset = 0, targetOffset = 0;
    targetOffset < data.length;
    sourceOffset += 4, targetOffset += 3
  ) {
    // An opaque pixel is copied as one word, whose fourth byte the next pixel overwrites.
    if (rgba[sourceOffset + 3] === 255 && targetOffset + 3 < data.length) {
      target.setInt32(targetOffset, source.getInt32(sourceOffset, true), true)
      continue
    }
    const opacity = rgba[sourceOffset + 3] / 255
    for (let c = 0; c < 3; c++) data[targetOffset + c] = 255.5 - (255 - rgba[sourceOffset + c]) * opacity
  }
  return createImageFromRgb(width, height, data)
}
