import type { Candidate } from './gallery.ts'

export type Verdict = 'known' | 'unknown' | 'not-a-face'

/**
 * Upper limits on the distance to a match, on the residual of a face, and on the residual of an enrolled
 * person's face.
 */
export interface VerdictLimits {
  readonly distance: number
  readonly maxResidual: number
  readonly maxEnrolledResidual: number
}

/** A probe's distance in the face test, and the part of it that the method's components cannot reconstruct. */
interface ProbeDistances {
  readonly faceDistance: number
  readonly residual: number
}

export interface Identification {
  readonly verdict: Verdict
  /** Null unless the verdict is `known`. */
  readonly label: string | null
  /** The reason for the verdict, as a sentence. */
  readonly reason: string
  /** The best candidate's distance within face space, and the largest distance that is a match. */
  readonly distance: number
  readonly threshold: number
  /** The distance from face space, and the largest such distance that is a face. */
  readonly residual: number
  readonly residualThreshold: number
  /** The best candidates, best first, whatever the verdict. */
  readonly candidates: readonly Candidate[]
}

const EMPTY_GALLERY_VERDICT: [Verdict, string] = ['unknown', 'Nobody is enrolled.']

const roundForDisplay = (value: number): number => Number(value.toPrecision(3))

function explainVerdict(
  { label, distance }: Candidate,
  { faceDistance, residual }: ProbeDistances,
  limits: VerdictLimits,
): [Verdict, string] {
  const describeExcess = (value: number, origin: string, limit: number): string =>
    `It is ${roundForDisplay(value)} from ${origin}, beyond the limit of ${roundForDisplay(limit)}`
  if (!(faceDistance <= limits.maxResidual))
    return ['not-a-face', `${describeExcess(faceDistance, 'face space', limits.maxResidual)} for a face.`]
  if (!(residual <= limits.maxEnrolledResidual)) {
    const excess = describeExcess(residual, 'its reconstruction', limits.maxEnrolledResidual)
    return ['unknown', `${excess} for the few people enrolled.`]
  }
  const nearest = `The nearest is ${label}, at ${roundForDisplay(distance)}`
  if (!(distance <= limits.distance))
    return ['unknown', `${nearest}, beyond the threshold of ${roundForDisplay(limits.distance)}.`]
  return [
    'known',
    limits.distance === Infinity
      ? `${nearest}.`
      : `${nearest}, within the threshold of ${roundForDisplay(limits.distance)}.`,
  ]
}

/** The distance from face space says whether it is a face; the distance within it says whose. */
export function decideVerdict(
  candidates: readonly Candidate[],
  probe: ProbeDistances,
  limits: VerdictLimits,
): Identification {
  const [best] = candidates
  const [verdict, reason] = best ? explainVerdict(best, probe, limits) : EMPTY_GALLERY_VERDICT
  return {
    verdict,
    label: verdict === 'known' ? best.label : null,
    reason,
    distance: best?.distance ?? Infinity,
    threshold: limits.distance,
    residual: probe.faceDistance,
    residualThreshold: limits.maxResidual,
    candidates,
  }
}
