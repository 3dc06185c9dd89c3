/** Tells the person at a camera from the queue behind them. */
import type { Face } from '../face.ts'
import { computeMeshExtent } from '../landmarks/mesh.ts'
import { computePointDistance, type Region } from '../region.ts'

/** A face at the edge of the frame counts as smaller by this fraction. */
const EDGE_PENALTY = 0.5
/** How much more prominent than any other face the subject must be. */
const MIN_PROMINENCE_RATIO = 1.15

/** The face that is clearly the largest and most central, or undefined if two are about as prominent. */
export function findProminentFace<T extends Pick<Face, 'box'>>(
  faces: readonly T[],
  frameWidth: number,
): T | undefined {
  // Height, because a face at the side of the frame may be clipped in width.
  const computeProminence = ({ box }: T): number =>
    box.height * (1 - EDGE_PENALTY * Math.abs((2 * box.x + box.width) / frameWidth - 1))
  const [first, second] = faces.toSorted((a, b) => computeProminence(b) - computeProminence(a))
  return second && computeProminence(first) < MIN_PROMINENCE_RATIO * computeProminence(second)
    ? undefined
    : first
}

/** The face that may be the one last seen in `region`: the nearest, if it overlaps that region. */
export function findNearestFace<T extends Pick<Face, 'mesh'>>(
  faces: readonly T[],
  region: Region,
): T | undefined {
  const computeOffset = ({ mesh }: T): number => computePointDistance(computeMeshExtent(mesh), region)
  const [nearest] = faces.toSorted((a, b) => computeOffset(a) - computeOffset(b))
  return nearest && computeOffset(nearest) < region.side ? nearest : undefined
}
