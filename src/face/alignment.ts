/** Face alignment: the similarity transform that best maps a face's landmarks to a template's points. */
import { InputError } from '../core/index.ts'
import { checkPicture, isValidSize, type Picture, type Similarity, type Size, warp } from '../image/index.ts'
import { type Face, getMeshPoint, type Point } from './face.ts'
import { checkFace, LANDMARK_INDICES } from './landmarks/mesh.ts'

/** The target position of the mean of the `mesh` points. (0, 0) is the top left corner of the first pixel. */
export interface AlignmentPoint extends Point {
  readonly mesh: readonly number[]
}

export interface AlignmentTemplate extends Size {
  readonly points: readonly AlignmentPoint[]
}

const MAX_TEMPLATE_PIXELS = 4096 * 4096

function computeCentroid(points: readonly Point[]): Point {
  const mean = (axis: 'x' | 'y'): number =>
    points.reduce((sum, point) => sum + point[axis], 0) / points.length
  return { x: mean('x'), y: mean('y') }
}

/**
 * The least-squares similarity transform from template to image coordinates. The error is measured in
 * template coordinates, so a head in profile, whose landmarks are close together, is not scaled up.
 */
function fitSimilarity(facePoints: readonly Point[], templatePoints: readonly Point[]): Similarity {
  const [templateCentroid, faceCentroid] = [computeCentroid(templatePoints), computeCentroid(facePoints)]
  let [dot, cross, sumOfSquares] = [0, 0, 0]
  for (const [i, point] of facePoints.entries()) {
    const [u, v, x, y] = [
      templatePoints[i].x - templateCentroid.x,
      templatePoints[i].y - templateCentroid.y,
      point.x - faceCentroid.x,
      point.y - faceCentroid.y,
    ]
    dot += u * x + v * y
    cross += u * y - v * x
    sumOfSquares += x * x + y * y
  }
  const scale = sumOfSquares / (dot * dot + cross * cross)
  const [a, b] = [scale * dot, scale * cross]
  return {
    a,
    b,
    x: faceCentroid.x - a * templateCentroid.x + b * templateCentroid.y,
    y: faceCentroid.y - b * templateCentroid.x - a * templateCentroid.y,
  }
}

/**
 * Crops `face` from `image`, upright and positioned as `template` specifies. The channel count is preserved.
 */
export function alignFace(image: Picture, face: Pick<Face, 'mesh'>, template: AlignmentTemplate): Picture {
  checkPicture(image, 'The picture')
  if (!isValidSize(template) || template.width * template.height > MAX_TEMPLATE_PIXELS) {
    throw new InputError(
      `The template is ${template?.width}×${template?.height}. Give whole numbers of pixels, up to 4096×4096.`,
    )
  }
  checkFace(face)
  const transform = fitSimilarity(
    template.points.map(({ mesh }) => getMeshPoint(face.mesh, mesh)),
    template.points,
  )
  if (!Number.isFinite(transform.x + transform.y)) {
    throw new InputError(
      'The template fixes no position. Give two or more different points, with mesh indices from 0 to 467.',
    )
  }
  return warp(image, transform, template)
}

/**
 * The alignment template for Eigenfaces, Fisherfaces and gradient features: brow to chin with little
 * background, at any `size`. It uses the eyes and the base of the nose, which are stable across expressions.
 */
export function faceTemplate(size: Size | number): AlignmentTemplate {
  const { width, height } = typeof size === 'number' ? { width: size, height: size } : size
  // Offsets are in units of the interocular distance, from the midpoint of the eyes.
  const eyeDistance = Math.min(width / 1.9, height / 2.3)
  const createPoint = (mesh: readonly number[], x: number, y: number): AlignmentPoint => ({
    mesh,
    x: width / 2 + eyeDistance * x,
    y: height / 2 + eyeDistance * (y - 0.68),
  })
  return {
    width,
    height,
    points: [
      createPoint(LANDMARK_INDICES.leftEye, -0.5, 0),
      createPoint(LANDMARK_INDICES.rightEye, 0.5, 0),
      createPoint([2], 0, 0.7),
    ],
  }
}
