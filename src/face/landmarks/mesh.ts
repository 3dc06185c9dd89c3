/** The topology of MediaPipe's 468-point face mesh, which all landmark models output. */
import { InputError } from '../../core/index.ts'
import { type Face, getMeshPoint } from '../face.ts'
import { computeDirection, type Region } from '../region.ts'

export const MESH_POINT_COUNT = 468

/**
 * The mesh indices averaged for each landmark. An eye is the midpoint of its corners, which do not move in a
 * blink.
 */
export const LANDMARK_INDICES = {
  leftEye: [33, 133],
  rightEye: [362, 263],
  nose: [1],
  mouthLeft: [61],
  mouthRight: [291],
  chin: [152],
} as const

/** The smallest rectangle around `mesh` that is rotated to the angle of the eyes. */
export function computeMeshExtent(mesh: Float32Array): Region & { width: number; height: number } {
  const angle = computeDirection(getMeshPoint(mesh, [33]), getMeshPoint(mesh, [263]))
  const [cos, sin] = [Math.cos(angle), Math.sin(angle)]
  let [left, right, top, bottom] = [Infinity, -Infinity, Infinity, -Infinity]
  for (let i = 0; i < mesh.length; i += 3) {
    const u = cos * mesh[i] + sin * mesh[i + 1]
    const v = cos * mesh[i + 1] - sin * mesh[i]
    left = Math.min(left, u)
    right = Math.max(right, u)
    top = Math.min(top, v)
    bottom = Math.max(bottom, v)
  }
  const [u, v, width, height] = [(left + right) / 2, (top + bottom) / 2, right - left, bottom - top]
  return { x: cos * u - sin * v, y: sin * u + cos * v, side: Math.max(width, height), angle, width, height }
}

export function checkFace(face: Pick<Face, 'mesh'>): void {
  if (face?.mesh?.length !== 3 * MESH_POINT_COUNT || !(computeMeshExtent(face.mesh).side > 0)) {
    throw new InputError(
      `The face has no mesh of ${MESH_POINT_COUNT} points. Give a face as detectFaces returns it.`,
    )
  }
}
