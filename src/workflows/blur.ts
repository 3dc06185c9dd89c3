/** Hides the faces in a photo. It errs towards hiding. */
import { type Box, computeArea, computeIntersectionArea, getRegionBox, type Region } from '../face/index.ts'
import { obscureRegion, type Picture } from '../image/index.ts'
import { checkModel, type Model } from '../recognition/index.ts'
import { detectFaces, getDetector } from './detect-faces.ts'
import { FaceTracker, type TrackerOptions } from './face-tracker.ts'
import { decodePhoto, type Photo } from './read-photo.ts'

export interface BlurOptions extends Pick<TrackerOptions, 'detector' | 'descriptor'> {
  /** The people of this model stay visible. */
  readonly except?: Model
}

export interface BlurredPicture extends Picture {
  /** The number of likely faces that were hidden, and the bounds of everything hidden. */
  readonly blurred: number
  readonly regions: readonly Box[]
}

/** The side of a hidden region, as a multiple of the face's height from brow to chin. */
const MARGIN_SCALE = 1.8
/** A region is moved towards the hair by this fraction of that height. */
const HAIR_OFFSET = 0.1
/** The largest fraction of strangers who may be taken for someone in `except`. */
const MAX_FALSE_ACCEPT = 1e-3
const MAX_VERIFICATION_PASSES = 3

const isSameFace = (a: Box, b: Box): boolean =>
  computeIntersectionArea(a, b) > 0.4 * Math.max(computeArea(a), computeArea(b))

const contains = (outer: Box, inner: Box): boolean =>
  computeIntersectionArea(outer, inner) > 0.99 * computeArea(inner)

function addMargin({ x, y, side, angle }: Region): Box {
  const offset = HAIR_OFFSET * side
  return getRegionBox({
    x: x + offset * Math.sin(angle),
    y: y - offset * Math.cos(angle),
    side: MARGIN_SCALE * side,
    angle,
  })
}

const addBoxMargin = ({ x, y, width, height }: Box): Box =>
  addMargin({ x: x + width / 2, y: y + height / 2, side: Math.max(width, height), angle: 0 })

/** Returns a function that finds the boxes to hide in a photo, or in each frame of one video in turn. */
export function createBlurPlanner(
  { except, ...options }: BlurOptions,
  source: 'photo' | 'video',
): (image: Picture) => Promise<Box[]> {
  if (except !== undefined) checkModel(except)
  const falseAccept = Math.min(MAX_FALSE_ACCEPT, except?.calibration.falseAccept ?? 1)
  const tracker =
    except &&
    new FaceTracker(
      { ...except, calibration: { ...except.calibration, falseAccept } },
      { ...options, search: 'all', detectionInterval: 1 },
    )
  return async (image) => {
    // Detection adds the small faces of a photo that lies on its side. A video is upright.
    const faces: { box: Box; verdict?: string }[] =
      (await tracker?.next(image)) ?? (source === 'photo' ? await detectFaces(image, options) : [])
    const visibleBoxes = faces.filter(({ verdict }) => verdict === 'known').map(({ box }) => box)
    const boxes = (await getDetector(options.detector).propose(image))
      .filter((proposal) => !visibleBoxes.some((box) => isSameFace(getRegionBox(proposal), box)))
      .map(addMargin)
    for (const { box, verdict } of faces) {
      if (verdict !== 'known' && !boxes.some((other) => contains(other, box))) boxes.push(addBoxMargin(box))
    }
    return mergeNestedBoxes(boxes)
  }
}

/** Omits each box that lies within a larger one. */
const mergeNestedBoxes = (boxes: readonly Box[]): Box[] =>
  boxes.filter((box) => !boxes.some((other) => computeArea(other) > computeArea(box) && contains(other, box)))

/** Obscures `boxes` in `image` itself. Returns them as clipped to it. */
export function obscureBoxes(image: Picture, boxes: readonly Box[]): Box[] {
  const regions = boxes
    .map((box) => {
      const [x, y] = [Math.max(0, Math.floor(box.x)), Math.max(0, Math.floor(box.y))]
      const width = Math.min(image.width, Math.ceil(box.x + box.width)) - x
      return { x, y, width, height: Math.min(image.height, Math.ceil(box.y + box.height)) - y }
    })
    .filter(({ width, height }) => width > 0 && height > 0)
  for (const region of regions) obscureRegion(image, region)
  return regions
}

/** Returns an upright copy of `photo` in which every face is hidden, except those that `except` knows. */
export async function blurFaces(photo: Photo, options: BlurOptions = {}): Promise<BlurredPicture> {
  const { width, height, channels, data } = await decodePhoto(photo)
  const image = { width, height, channels, data: new Uint8Array(data) }
  const regions = obscureBoxes(image, await createBlurPlanner(options, 'photo')(image))
  const blurred = regions.length
  // A smooth patch within hair and a collar can still be detected, and then matched with another featureless face.
  for (let pass = 0; pass < MAX_VERIFICATION_PASSES && regions.length > 0; pass++) {
    const remaining = (await detectFaces(image, options))
      .map(({ box }) => box)
      .filter((box) => !options.except || regions.some((region) => contains(region, box)))
    if (remaining.length === 0) break
    regions.push(
      ...obscureBoxes(
        image,
        remaining.map((box) => addBoxMargin(addBoxMargin(box))),
      ),
    )
  }
  return { ...image, blurred, regions }
}
