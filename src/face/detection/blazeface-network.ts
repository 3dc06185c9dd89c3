/**
 * Runs BlazeFace (Bazarevsky et al., 2019) and decodes its output. The constants are from MediaPipe's graphs.
 */
import { type Picture, transformPoint, warpToTensor } from '../../image/index.ts'
import type { Point } from '../face.ts'
import { computeDirection, createRegionTransform, sigmoid } from '../region.ts'
import { type InferenceRuntime, runNetwork } from '../runtime.ts'
import type { DetectionPass, DetectorRange } from './blazeface-passes.ts'
import { mergeProposals, type Proposal } from './proposal.ts'

/** The anchor grids of each network variant, in output order. */
const ANCHOR_GRIDS: Record<DetectorRange, readonly { stride: number; anchorsPerCell: number }[]> = {
  short: [
    { stride: 8, anchorsPerCell: 2 },
    { stride: 16, anchorsPerCell: 6 },
  ],
  full: [{ stride: 4, anchorsPerCell: 1 }],
}
/** Each anchor predicts a box center and size, then six keypoints, of which the first two are the eyes. */
const VALUES_PER_ANCHOR = 16
const MERGE_IOU = 0.3

/** The center, in input coordinates, of the anchor for output row `row`. */
function getAnchorCenter({ range, width, height }: DetectionPass, row: number): Point {
  for (const { stride, anchorsPerCell } of ANCHOR_GRIDS[range]) {
    const [columns, cell] = [width / stride, Math.floor(row / anchorsPerCell)]
    const cellCount = (columns * height) / stride
    if (cell < cellCount)
      return { x: ((cell % columns) + 0.5) * stride, y: (Math.floor(cell / columns) + 0.5) * stride }
    row -= cellCount * anchorsPerCell
  }
  throw new RangeError('The detector gave more rows than it has anchors.')
}

/** The proposals of one `pass` whose score is at least `minScore`, sorted by descending score. */
export async function runDetectionPass(
  runtime: InferenceRuntime,
  image: Picture,
  pass: DetectionPass,
  minScore: number,
): Promise<Proposal[]> {
  const { width, height, step } = pass
  const transform = createRegionTransform({ ...pass, side: step * width }, width, height)
  const input = warpToTensor(image, transform, { width, height, range: [-1, 1], outside: 'black' })
  const { boxes, scores } = await runNetwork(runtime, `blazeface-${pass.range}`, input, pass)
  const minLogit = Math.log(minScore / (1 - minScore))
  const proposals: Proposal[] = []
  for (let i = 0; i < scores.length; i++) {
    if (scores[i] < minLogit) continue
    const anchor = getAnchorCenter(pass, i)
    const [center, leftEye, rightEye] = [0, 4, 6].map((offset) =>
      transformPoint(
        transform,
        anchor.x + boxes[VALUES_PER_ANCHOR * i + offset],
        anchor.y + boxes[VALUES_PER_ANCHOR * i + offset + 1],
      ),
    )
    const side = step * Math.max(boxes[VALUES_PER_ANCHOR * i + 2], boxes[VALUES_PER_ANCHOR * i + 3])
    if (side > 0)
      proposals.push({
        ...center,
        side,
        angle: computeDirection(leftEye, rightEye),
        score: sigmoid(scores[i]),
      })
  }
  return mergeProposals(proposals, MERGE_IOU)
}
