/** FDDB's annotations, and how detections are matched to them. */
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { type Box, computeIou } from '../../src/face/face.ts'

export interface AnnotatedPhoto {
  readonly file: string
  /** The bounding box of each face's ellipse. */
  readonly boxes: readonly Box[]
}

function getEllipseBounds(ellipse: string): Box {
  const [major, minor, angle, x, y] = ellipse.trim().split(/\s+/).map(Number)
  const halfWidth = Math.hypot(major * Math.cos(angle), minor * Math.sin(angle))
  const halfHeight = Math.hypot(major * Math.sin(angle), minor * Math.cos(angle))
  return { x: x - halfWidth, y: y - halfHeight, width: 2 * halfWidth, height: 2 * halfHeight }
}

/** `ellipses.txt` lists a photo's name, its face count, and then one ellipse a line. */
export function readFddb(directory: string): AnnotatedPhoto[] {
  const lines = readFileSync(join(directory, 'ellipses.txt'), 'utf8').trim().split('\n')
  const photos: AnnotatedPhoto[] = []
  while (lines.length > 0) {
    const [name, count] = lines.splice(0, 2)
    photos.push({
      file: join(directory, `${name.trim()}.jpg`),
      boxes: lines.splice(0, Number(count)).map(getEllipseBounds),
    })
  }
  return photos
}

/**
 * Counts the `annotations` that a detection overlaps by at least `minIou`. Each detection is matched at most
 * once.
 */
export function countMatchedFaces(
  annotations: readonly Box[],
  detections: readonly Box[],
  minIou: number,
): number {
  const unused = new Set(detections)
  return annotations.filter((box) => {
    const [best] = [...unused].toSorted((a, b) => computeIou(box, b) - computeIou(box, a))
    return best && computeIou(box, best) >= minIou && unused.delete(best)
  }).length
}
