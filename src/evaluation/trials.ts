/** Runs the probes of a round. Metrics and reports depend only on the resulting trials, not on the method. */
import { selectRows } from '../linalg/index.ts'
import { Gallery, identifyProjected, PROBE_BATCH_SIZE, type Verdict } from '../recognition/index.ts'
import type { EvaluatedFace, Round } from './plan.ts'
import type { FittedRound } from './round-fitter.ts'

export interface Mistake {
  /**
   * The image's index in the plan's faces, where a separate test set comes first, and its name if it has one.
   */
  readonly index: number
  readonly name?: string
  readonly label: string
  readonly predicted: string
  readonly distance: number
  readonly verdict: Verdict
  /** The nearest training image of the predicted label. */
  readonly match?: { readonly index: number; readonly name?: string }
}

export interface Trial extends Mistake {
  readonly isImpostor: boolean
  /** The correct label's rank among the candidates, from 1, or Infinity if it is not among them. */
  readonly rank: number
  /** The distance to the correct label, if it is in the training set, and the distances to other labels. */
  readonly genuine?: number
  readonly impostors: Float32Array
}

export const MAX_RANK = 20

function findNearestImage(
  { matcher: { gallery, distance }, training }: FittedRound,
  label: string,
  point: ArrayLike<number>,
): number {
  const rows = gallery.labels.flatMap((other, row) => (other === label ? [row] : []))
  const personGallery = new Gallery(selectRows(gallery.points, rows), rows.map(String), distance)
  return training[Number(personGallery.rank(point, { match: 'nearest', neighbours: 1 }, 1)[0].label)]
}

/** Identifies a round's probes, keeping at most about `maxComparisons` impostor distances for each. */
export function runTrials(
  faces: readonly EvaluatedFace[],
  round: Round,
  fitted: FittedRound,
  maxComparisons: number,
): Trial[] {
  const { matcher, project } = fitted
  const { gallery, matching } = matcher
  const stride = Math.ceil(gallery.people.length / maxComparisons)
  const probes = [...round.test, ...round.strangers]
  const trials: Trial[] = []
  for (let start = 0; start < probes.length; start += PROBE_BATCH_SIZE) {
    const projected = project(probes.slice(start, start + PROBE_BATCH_SIZE))
    const searches = gallery.search(projected.points, matching.match)
    identifyProjected(matcher, projected, { candidates: MAX_RANK }, searches).forEach(
      ({ candidates, verdict, distance }, i) => {
        const index = probes[start + i]
        const { name, label } = faces[index]
        const predicted = candidates[0].label
        const isImpostor = start + i >= round.test.length
        const distances = searches[i].getDistances()
        const genuineIndex = gallery.indexOf(label)
        const wrong = isImpostor ? verdict === 'known' : predicted !== label
        const match = wrong ? findNearestImage(fitted, predicted, projected.points.row(i)) : undefined
        trials.push({
          index,
          name,
          label,
          predicted,
          distance,
          verdict,
          isImpostor,
          match: match === undefined ? undefined : { index: match, name: faces[match].name },
          rank: candidates.findIndex((candidate) => candidate.label === label) + 1 || Infinity,
          genuine: genuineIndex < 0 ? undefined : distances[genuineIndex],
          impostors: distances.filter(
            (_, person) => person !== genuineIndex && (person + index) % stride === 0,
          ),
        })
      },
    )
  }
  return trials
}
