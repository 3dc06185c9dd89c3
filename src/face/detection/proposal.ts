import { computeIou } from '../face.ts'
import { getRegionBox, type Region } from '../region.ts'

/** A candidate face: a square from brow to chin, rotated to the angle of the eyes. */
export interface Proposal extends Region {
  readonly score: number
}

/**
 * Weighted non-maximum suppression: averages proposals whose IoU exceeds `minIou`. Sorted by descending
 * score.
 */
export function mergeProposals(proposals: readonly Proposal[], minIou: number): Proposal[] {
  const groups: Proposal[][] = []
  for (const proposal of proposals.toSorted((a, b) => b.score - a.score)) {
    const group = groups.find(([best]) => computeIou(getRegionBox(best), getRegionBox(proposal)) > minIou)
    if (group) group.push(proposal)
    else groups.push([proposal])
  }
  return groups.map(averageProposals)
}

/** The score-weighted mean of proposals for one face, with the score of the first. */
export function averageProposals(group: readonly Proposal[]): Proposal {
  const totalScore = group.reduce((sum, { score }) => sum + score, 0)
  const weightedMean = (getValue: (proposal: Proposal) => number): number =>
    group.reduce((sum, proposal) => sum + proposal.score * getValue(proposal), 0) / totalScore
  return {
    x: weightedMean(({ x }) => x),
    y: weightedMean(({ y }) => y),
    side: weightedMean(({ side }) => side),
    angle: Math.atan2(
      weightedMean(({ angle }) => Math.sin(angle)),
      weightedMean(({ angle }) => Math.cos(angle)),
    ),
    score: group[0].score,
  }
}
