import sharp from 'sharp'
import { getSharedDataPath } from './shared.ts'

export const getPortraitPath = (person: string, expression = 'neutral') =>
  getSharedDataPath('london', person, `${expression}.jpg`)

/** Three distinct JPEG files encoded from one `image`, the minimum for an enrollment. */
export const createEnrollmentImages = (image: string | Buffer) =>
  Promise.all([85, 90, 95].map((quality) => sharp(image).jpeg({ quality }).toBuffer()))

/** Enrollment images in the form that Playwright's `setInputFiles` takes. */
export const createEnrollmentUploads = async (path: string) =>
  (await createEnrollmentImages(path)).map((buffer, i) => ({
    name: `${i}.jpg`,
    mimeType: 'image/jpeg',
    buffer,
  }))

const createCanvas = (width: number, height: number) =>
  sharp({ create: { width, height, channels: 3, background: '#bbb' } })

export const createBlankImage = (side: number) => createCanvas(side, side).png().toBuffer()

/** A JPEG of square images in a row, each resized to its `side`. */
export async function composeSideBySide(...parts: [path: string, side: number][]) {
  const layers = []
  let left = 0
  for (const [path, side] of parts) {
    layers.push({ input: await sharp(path).resize(side).toBuffer(), left, top: 0 })
    left += side
  }
  return createCanvas(left, Math.max(...parts.map(([, side]) => side)))
    .composite(layers)
    .jpeg()
    .toBuffer()
}
