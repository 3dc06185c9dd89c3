/** Rules that select one of a photo's faces. Each returns an index into the list of faces. */
import { type Box, computeArea, type FaceSample } from '../face/index.ts'
import type { Size } from '../image/index.ts'
import { compareFaces } from './verify.ts'

type HasBox = { readonly box: Box }

/** Limits the photos that each face is compared with, which keeps the cost linear in the photo count. */
const MAX_REFERENCE_PHOTOS = 40
/**
 * Prior weight that a face is the labeled person, if it is the photo's only face, its main face or another
 * one.
 */
const PRIOR_WEIGHT = { only: 16, main: 3, other: 1 }

const argmax = (scores: readonly number[]): number =>
  scores.reduce((best, score, index) => (score > scores[best] ? index : best), 0)

/** The squared distance of a box from the image center, scaled so that the midpoint of an edge is 1. */
const computeCenterOffset = ({ x, y, width, height }: Box, size: Size): number =>
  ((2 * x + width) / size.width - 1) ** 2 + ((2 * y + height) / size.height - 1) ** 2

export const findCenterFaceIndex = (faces: readonly HasBox[], size: Size): number =>
  argmax(faces.map(({ box }) => -computeCenterOffset(box, size)))

/** Prefers large, central faces: one halfway to the edge must be about 1.5 times as wide to be selected. */
export const findMainFaceIndex = (faces: readonly HasBox[], size: Size): number =>
  argmax(
    faces.map(({ box }) => Math.sqrt(computeArea(box)) * Math.exp(-1.5 * computeCenterOffset(box, size))),
  )

export interface FaceSelection {
  readonly index: number
  /**
   * `agrees`: the face matches one in the person's other photos. `main`: no face does, so the main face was
   * used.
   */
  readonly by: 'agrees' | 'main'
}

/** Selects the face of one person in each of their `photos`. `main` is the index of a photo's main face. */
export function selectFacesByConsensus(
  photos: readonly { readonly faces: readonly FaceSample[]; readonly main: number }[],
): FaceSelection[] {
  const references = photos.toSorted((a, b) => a.faces.length - b.faces.length).slice(0, MAX_REFERENCE_PHOTOS)
  const computeSupport = (face: FaceSample, { faces, main }: (typeof photos)[number]): number =>
    faces.reduce((max, other, index) => {
      const { same, distance, threshold } = compareFaces(face, other, { falseAccept: 0.001 })
      const weight =
        faces.length === 1 ? PRIOR_WEIGHT.only : index === main ? PRIOR_WEIGHT.main : PRIOR_WEIGHT.other
      return same ? Math.max(max, weight * (2 - distance / threshold)) : max
    }, 0)
  return photos.map((photo) => {
    if (photo.faces.length === 1) return { index: 0, by: 'main' }
    const others = references.filter((reference) => reference !== photo)
    const supports = photo.faces.map((face) =>
      others.reduce((sum, other) => sum + computeSupport(face, other), 0),
    )
    if (!supports.some(Boolean)) return { index: photo.main, by: 'main' }
    // Adding the photo's own prior makes the selection consistent when two people always appear together.
    const getPriorWeight = (index: number): number =>
      index === photo.main ? PRIOR_WEIGHT.main : PRIOR_WEIGHT.other
    return { index: argmax(supports.map((sum, index) => sum && sum + getPriorWeight(index))), by: 'agrees' }
  })
}
