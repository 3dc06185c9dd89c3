/** Projects the same faces onto their first two eigenfaces and their first two Fisherfaces. */
import type { Picture } from '../../../src/image/index.ts'
import { groupIndicesByLabel } from '../../../src/linalg/index.ts'
import {
  drawEigenfaces,
  drawFisherfaces,
  extractFeatures,
  type LabelledFace,
  METHODS,
  train,
} from '../../../src/recognition/index.ts'

export interface PlottedFace {
  /** The index into the loaded faces. */
  readonly index: number
  readonly person: number
  readonly heldOut: boolean
}

export interface Projection {
  /** One point per plotted face. */
  readonly points: readonly (readonly [number, number])[]
  readonly dimensions: number
  readonly directions: readonly Picture[]
  /** The number of held-out faces whose nearest training face in this plane has the same label. */
  readonly correctCount: number
}

/** A string instead of a projection is the reason why it cannot be computed. */
export interface Projections {
  readonly people: readonly string[]
  readonly plotted: readonly PlottedFace[]
  readonly pca: Projection | string
  readonly lda: Projection | string
}

const MAX_DIRECTIONS = 6
/** LDA always separates its training faces, so only held-out faces show whether it generalizes. */
const HOLD_OUT_EVERY = 4

function countCorrect(plotted: readonly PlottedFace[], points: Projection['points']): number {
  return plotted.filter(({ heldOut, person }, i) => {
    if (!heldOut) return false
    let [nearest, minSquaredDistance] = [-1, Infinity]
    plotted.forEach((other, j) => {
      const squaredDistance = (points[i][0] - points[j][0]) ** 2 + (points[i][1] - points[j][1]) ** 2
      if (!other.heldOut && squaredDistance < minSquaredDistance)
        [nearest, minSquaredDistance] = [other.person, squaredDistance]
    })
    return nearest === person
  }).length
}

function computeProjection(
  method: 'eigenfaces' | 'fisherfaces',
  faces: readonly LabelledFace[],
  plotted: readonly PlottedFace[],
): Projection | string {
  const trainingFaces = plotted.filter(({ heldOut }) => !heldOut).map(({ index }) => faces[index])
  const model = train(trainingFaces, { method, components: MAX_DIRECTIONS, falseAccept: 1 })
  const plottedFaces = plotted.map(({ index }) => faces[index])
  const { points: scores } = METHODS[method].project(model.learned, extractFeatures(model, plottedFaces))
  if (scores.cols === 0) return 'These pictures do not differ, so there is no direction to show. Add others.'
  const points = plotted.map((_, i) => [scores.get(i, 0), scores.cols > 1 ? scores.get(i, 1) : 0] as const)
  return {
    points,
    dimensions: Math.min(2, scores.cols),
    directions: (method === 'eigenfaces' ? drawEigenfaces : drawFisherfaces)(model),
    correctCount: countCorrect(plotted, points),
  }
}

function validateLdaInput(personCount: number, imageCount: number): string | undefined {
  if (personCount < 2)
    return 'LDA learns how people differ, and there is only one person here. Add a second in Data.'
  if (imageCount > personCount) return undefined
  return 'LDA learns how one person’s pictures vary, and nobody here has a second picture. Add more pictures of each person in Data.'
}

/** Fits both projections to the first `maxPeople` people. */
export function computeProjections(faces: readonly LabelledFace[], maxPeople: number): Projections {
  const groups = [...groupIndicesByLabel(faces.map(({ label }) => label))].slice(0, maxPeople)
  const plotted = groups.flatMap(([, indices], person) =>
    indices.map((index, i) => ({ index, person, heldOut: (i + 1) % HOLD_OUT_EVERY === 0 })),
  )
  return {
    people: groups.map(([label]) => label),
    plotted,
    pca: computeProjection('eigenfaces', faces, plotted),
    lda: validateLdaInput(groups.length, plotted.length) ?? computeProjection('fisherfaces', faces, plotted),
  }
}
