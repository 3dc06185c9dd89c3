/** Minivision's two MiniFASNets, which see the face with a narrower and a wider part of its surroundings. */
import type { Picture } from '../../image/index.ts'
import { computeMeshExtent } from '../landmarks/mesh.ts'
import type { Region } from '../region.ts'
import type { InferenceRuntime } from '../runtime.ts'
import type { LivenessModel } from './liveness-model.ts'

const INPUT_SIDE = 80
/** `cropScale` is the side of the crop, in face sides. */
const NETWORKS = [
  { fileName: 'minifasnet-v2', cropScale: 2.7 },
  { fileName: 'minifasnet-v1se', cropScale: 4 },
]
const LIVE_CLASS_INDEX = 1

/**
 * Samples a square around `face`, shrunk and shifted to fit in `image`, as planar BGR from 0 to 255. As in
 * training, it is bilinear with no antialiasing, which preserves the noise and moiré that the networks rely on.
 */
function createInputTensor(image: Picture, face: Region, cropScale: number): Float32Array {
  const { width, height, channels, data } = image
  const side = Math.min(cropScale * face.side, width - 1, height - 1)
  const computeCoordinates = (center: number, length: number): Float64Array => {
    const start = Math.max(0, Math.min(length - 1 - side, center - side / 2))
    return Float64Array.from({ length: INPUT_SIDE }, (_, i) => start + ((i + 0.5) * side) / INPUT_SIDE)
  }
  const [columns, rows] = [computeCoordinates(face.x, width), computeCoordinates(face.y, height)]
  const rowLength = width * channels
  const tensor = new Float32Array(3 * INPUT_SIDE ** 2)
  for (let plane = 0, target = 0; plane < 3; plane++) {
    const channel = channels === 1 ? 0 : 2 - plane
    for (const y of rows) {
      for (const x of columns) {
        const i = (y | 0) * rowLength + (x | 0) * channels + channel
        const fractionX = x - (x | 0)
        const top = data[i] + fractionX * (data[i + channels] - data[i])
        const bottom =
          data[i + rowLength] + fractionX * (data[i + rowLength + channels] - data[i + rowLength])
        tensor[target++] = top + (y - (y | 0)) * (bottom - top)
      }
    }
  }
  return tensor
}

export const createMiniFasNetModel = (runtime: InferenceRuntime): LivenessModel => ({
  thresholds: { live: 0.5, spoof: 0.1 },
  async computeScore(image, { mesh }) {
    const extent = computeMeshExtent(mesh)
    let sum = 0
    for (const { fileName, cropScale } of NETWORKS) {
      const session = await runtime.getSession(fileName)
      const input = createInputTensor(image, extent, cropScale)
      const logits = (await session.run(input, [1, 3, INPUT_SIDE, INPUT_SIDE])).get('logits')!
      sum += 1 / logits.reduce((total, logit) => total + Math.exp(logit - logits[LIVE_CLASS_INDEX]), 0)
    }
    return sum / NETWORKS.length
  },
})
