/** Links the boxes of a video's frames into tracks, and covers the frames in which detection missed them. */
import { type Box, computeIou } from '../face.ts'

/** In seconds: the longest gap that is filled, and the time for which a track is extended at each end. */
const MAX_GAP = 1
const EXTENSION = 0.25
/** The largest displacement between two boxes of a track, in box widths. */
const MAX_DISPLACEMENT = 1
/** A box adds nothing to a frame that has one with this IoU. */
const REDUNDANT_IOU = 0.9

interface Sighting {
  readonly frame: number
  readonly box: Box
}

function computeDisplacement(a: Box, b: Box): number {
  const [dx, dy] = [b.x - a.x + (b.width - a.width) / 2, b.y - a.y + (b.height - a.height) / 2]
  return Math.hypot(dx, dy, b.width - a.width) / Math.min(a.width, b.width)
}

function linkTracks(boxesByFrame: readonly (readonly Box[])[], maxGapFrames: number): Sighting[][] {
  const tracks: Sighting[][] = []
  let activeTracks: Sighting[][] = []
  for (const [frame, boxes] of boxesByFrame.entries()) {
    activeTracks = activeTracks.filter((track) => frame - track.at(-1)!.frame <= maxGapFrames + 1)
    const unlinked = new Set(boxes)
    const pairs = activeTracks
      .flatMap((track) =>
        boxes.map((box) => ({ track, box, cost: computeDisplacement(track.at(-1)!.box, box) })),
      )
      .filter(({ cost }) => cost <= MAX_DISPLACEMENT)
    for (const { track, box } of pairs.toSorted((a, b) => a.cost - b.cost))
      if (track.at(-1)!.frame < frame && unlinked.delete(box)) track.push({ frame, box })
    const newTracks = [...unlinked].map((box) => [{ frame, box }])
    tracks.push(...newTracks)
    activeTracks.push(...newTracks)
  }
  return tracks
}

/** The face may have moved at any time during a gap, so the gap gets the bounds of both of its ends. */
function computeUnion(a: Box, b: Box): Box {
  const [x, y] = [Math.min(a.x, b.x), Math.min(a.y, b.y)]
  const [right, bottom] = [Math.max(a.x + a.width, b.x + b.width), Math.max(a.y + a.height, b.y + b.height)]
  return { x, y, width: right - x, height: bottom - y }
}

/** Returns `boxesByFrame` with a box added wherever a track has none, and the number of tracks. */
export function fillTrackGaps(
  boxesByFrame: readonly (readonly Box[])[],
  frameRate: number,
): { boxesByFrame: Box[][]; trackCount: number } {
  const filled = boxesByFrame.map((boxes) => [...boxes])
  const addBox = (box: Box, start: number, end: number): void => {
    for (const boxes of filled.slice(Math.max(0, start), end))
      if (!boxes.some((other) => computeIou(box, other) >= REDUNDANT_IOU)) boxes.push(box)
  }
  const extensionFrames = Math.ceil(EXTENSION * frameRate)
  const tracks = linkTracks(boxesByFrame, Math.ceil(MAX_GAP * frameRate))
  for (const track of tracks) {
    addBox(track[0].box, track[0].frame - extensionFrames, track[0].frame)
    track.forEach(({ frame, box }, i) => {
      const next = track[i + 1]
      addBox(next ? computeUnion(box, next.box) : box, frame + 1, next?.frame ?? frame + 1 + extensionFrames)
    })
  }
  return { boxesByFrame: filled, trackCount: tracks.length }
}
