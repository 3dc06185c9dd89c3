/** Runs YuNet (Wu, Peng and Yu, 2023) on a whole image, and decodes its output. */
import { type Picture, transformPoint, warpToTensor } from '../../image/index.ts'
import { createRegionTransform } from '../region.ts'
import { type InferenceRuntime, runNetwork } from '../runtime.ts'
import type { Proposal } from './proposal.ts'

const STRIDES = [8, 16, 32]
const MAX_STRIDE = 32
/** YuNet's boxes reach the hairline. A proposal's side and the offset of its center are fractions of the box height. */
const PROPOSAL_SIDE = 0.89
const PROPOSAL_OFFSET = 0.05

/**
 * The unmerged proposals whose score is at least `minScore`. `step` is the number of image pixels per input pixel, and
 * `angle` is a multiple of π/2 by which the faces are expected to be rotated.
 */
export async function runYunet(
  runtime: InferenceRuntime,
  image: Picture,
  { step, angle }: { readonly step: number; readonly angle: number },
  minScore: number,
): Promise<Proposal[]> {
  const isTransposed = Math.abs(Math.sin(angle)) > 0.5
  const [width, height] = (isTransposed ? [image.height, image.width] : [image.width, image.height]).map(
    // Ignores two input pixels at each edge, which could otherwise add a whole stride.
    (length) => MAX_STRIDE * Math.ceil(Math.max(1, length / step - 4) / MAX_STRIDE),
  )
  const region = { x: image.width / 2, y: image.height / 2, side: step * width, angle }
  const transform = createRegionTransform(region, width, height)
  const input = warpToTensor(image, transform, { width, height, range: [0, 255], outside: 'black' })
  const outputs = await runNetwork(runtime, 'yunet', input, { width, height })

  const proposals: Proposal[] = []
  for (const stride of STRIDES) {
    const [classScores, objectness, boxes, keypoints] = ['cls', 'obj', 'bbox', 'kps'].map(
      (name) => outputs[`${name}_${stride}`],
    )
    const columnCount = width / stride
    for (let i = 0; i < classScores.length; i++) {
      const score = Math.sqrt(classScores[i] * objectness[i])
      if (!(score >= minScore)) continue
      const [column, row] = [i % columnCount, Math.floor(i / columnCount)]
      const [boxWidth, boxHeight] = [Math.exp(boxes[4 * i + 2]), Math.exp(boxes[4 * i + 3])]
      const [center, leftEye, rightEye, mouthLeft, mouthRight] = [
        [boxes[4 * i], boxes[4 * i + 1] + PROPOSAL_OFFSET * boxHeight],
        ...[0, 2, 6, 8].map((offset) => keypoints.subarray(10 * i + offset)),
      ].map(([dx, dy]) => transformPoint(transform, stride * (column + dx), stride * (row + dy)))
      // The eyes of a face in profile nearly coincide, so the axis from eyes to mouth, turned upright, is added.
      const roll = Math.atan2(
        rightEye.y - leftEye.y + (leftEye.x + rightEye.x - mouthLeft.x - mouthRight.x) / 2,
        rightEye.x - leftEye.x + (mouthLeft.y + mouthRight.y - leftEye.y - rightEye.y) / 2,
      )
      const side = step * stride * Math.max(PROPOSAL_SIDE * boxHeight, boxWidth)
      proposals.push({ ...center, side, angle: roll, score })
    }
  }
  return proposals
}
