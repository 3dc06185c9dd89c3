/** Pairs the regions of an XMP document with the faces of the index. */
import { type Box, computeArea, computeIntersectionArea, computeIou } from '../../face/index.ts'
import { assignGreedily } from '../assignment.ts'
import type { FaceRegion, XmpDocument } from './document.ts'
import { isTransposed, type OrientedSize, toUprightBox } from './orientation.ts'

/** Programs draw boxes of different sizes around a face, so the smaller of the two need only lie mostly in the larger. */
const MIN_CONTAINED_FRACTION = 0.6
const MIN_IOU = 0.12

export interface LocatedRegion extends FaceRegion {
  /** In the upright image. */
  readonly box: Box
}

export interface RegionMatch<Face> {
  readonly regions: LocatedRegion[]
  readonly regionsByFace: Map<Face, LocatedRegion>
  /** Whether the document departs from MWG by giving its regions in the upright image. */
  readonly isUpright: boolean
}

export function scoreBoxes(a: Box, b: Box): number {
  const containedFraction = computeIntersectionArea(a, b) / Math.min(computeArea(a), computeArea(b))
  const iou = computeIou(a, b)
  return containedFraction >= MIN_CONTAINED_FRACTION && iou >= MIN_IOU ? iou : 0
}

export function matchRegions<Face extends Box>(
  document: XmpDocument,
  faces: readonly Face[],
  image: OrientedSize,
): RegionMatch<Face> {
  const match = (isUpright: boolean): RegionMatch<Face> => {
    const size = isUpright ? { ...image, orientation: 1 } : image
    const regions = document
      .listFaceRegions()
      .map((region) => ({ ...region, box: toUprightBox(region.area, size) }))
      .filter(({ box }) => computeArea(box) > 0)
    return {
      regions,
      isUpright,
      regionsByFace: assignGreedily(faces, regions, (face, { box }) => scoreBoxes(face, box)),
    }
  }
  const standard = match(false)
  // A document that states the upright size may use either convention, so the detected faces decide.
  const { width, height } = document.appliedSize
  if (!isTransposed(image.orientation) || !((width - height) * (image.width - image.height) > 0))
    return standard
  const upright = match(true)
  return upright.regionsByFace.size > standard.regionsByFace.size ? upright : standard
}
