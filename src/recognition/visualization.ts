/** Images and charts of a model's fitted parameters. */
import { InputError } from '../core/index.ts'
import { drawChart, drawContactSheet, drawLevels, drawSigned, type Picture } from '../image/index.ts'
import { type ByteProjection, dequantizeDirections } from '../linalg/index.ts'
import { computeCumulativeVariance, type FaceSpace } from './methods/face-space.ts'
import type { FisherfacesParameters } from './methods/fisherfaces.ts'
import { METHODS } from './methods/registry.ts'
import type { Model } from './model/model.ts'

/** The mean face and eigenfaces of a model's training images. */
export function getFaceSpace({ method, learned, illustration }: Model): FaceSpace {
  const space = METHODS[method].getFaceSpace?.(learned) ?? illustration
  if (!space)
    throw new InputError(`This ${method} model holds no eigenfaces. Train with the method eigenfaces.`)
  return space
}

export const drawMeanFace = (model: Model): Picture => drawLevels(getFaceSpace(model).mean, model.size)

function drawComponents({ size }: Model, projection: ByteProjection, count: number): Picture[] {
  const directions = dequantizeDirections(projection)
  return Array.from({ length: Math.min(count, directions.rows) }, (_, k) =>
    drawSigned(directions.row(k), size),
  )
}

/** The first `count` eigenfaces, or as many as there are. Mid-gray is zero. */
export const drawEigenfaces = (model: Model, count: number = Infinity): Picture[] =>
  drawComponents(model, getFaceSpace(model).projection, count)

/** The first `count` Fisherfaces. A model of another method has none. */
export const drawFisherfaces = (model: Model, count: number = Infinity): Picture[] =>
  model.method === 'fisherfaces'
    ? drawComponents(model, (model.learned as FisherfacesParameters).fisherfaces, count)
    : []

/** Smaller faces are upscaled towards this many pixels per side. */
const MIN_DISPLAY_SIZE = 128

/** Nearest-neighbor upscaling of a grayscale image, which adds no interpolated detail. */
function upscaleNearest({ width, height, data }: Picture, factor: number): Picture {
  const size = { width: factor * width, height: factor * height }
  const levels = Uint8Array.from({ length: size.width * size.height }, (_, i) => {
    const [x, y] = [i % size.width, Math.floor(i / size.width)]
    return data[Math.floor(y / factor) * width + Math.floor(x / factor)]
  })
  return { ...size, channels: 1, data: levels }
}

/** A contact sheet of grayscale faces of one size, upscaled by an integer factor if they are small. */
export function drawFaceSheet(faces: readonly Picture[], columns: number): Picture {
  const factor = Math.floor(MIN_DISPLAY_SIZE / Math.max(faces[0].width, faces[0].height))
  return drawContactSheet(factor > 1 ? faces.map((face) => upscaleNearest(face, factor)) : faces, columns)
}

/** Cumulative explained variance against the number of components, as SVG. */
export function drawVarianceCurve(model: Model): string {
  return drawChart({
    title: 'Variance held by the first components',
    x: { label: 'Components', integer: true },
    y: { label: 'Share of variance', range: [0, 1], format: (fraction) => `${Math.round(100 * fraction)}%` },
    series: [
      { points: computeCumulativeVariance(getFaceSpace(model)).map((fraction, count) => [count, fraction]) },
    ],
  })
}
