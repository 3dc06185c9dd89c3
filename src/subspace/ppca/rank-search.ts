/** Chooses the number of components for data with missing values, by fitting several. */
import { type EmFit, fitByEm } from './em.ts'
import type { Observations } from './observations.ts'
import { getMaxLatentCount } from './posterior.ts'

/** The EM tolerance while ranks are compared. Only the chosen one is then fitted precisely. */
const SEARCH_TOLERANCE = 1e-5

/** The least count from 1 to `maxCount` that passes a monotonic `test`, or `maxCount`. It tries small ones first. */
function findFirstCount(maxCount: number, test: (count: number) => boolean): number {
  let [low, high] = [1, 1]
  while (high < maxCount && !test(high)) [low, high] = [high + 1, Math.min(maxCount, 2 * high)]
  while (low < high) {
    const middle = (low + high) >> 1
    if (test(middle)) high = middle
    else low = middle + 1
  }
  return low
}

export class RankSearch {
  private readonly observations: Observations
  private readonly fits: Map<number, EmFit> = new Map()

  constructor(observations: Observations) {
    this.observations = observations
  }

  /** An approximate fit of `count` components. */
  getFit(count: number): EmFit {
    return this.fits.getOrInsertComputed(count, () => fitByEm(this.observations, count, SEARCH_TOLERANCE))
  }

  /** The first count at which the Bayesian information criterion stops improving. */
  selectByBic(): number {
    const { values, rowCounts } = this.observations
    const { rows, cols } = values
    // A subspace that can pass through all the observed values has an unbounded likelihood.
    const canInterpolate = (count: number): boolean =>
      rowCounts.reduce((sum, rowCount) => sum + Math.max(0, rowCount - count), 0) <=
      (count + 1) * (cols - count)
    const maxCount = findFirstCount(Math.min(cols - 1, getMaxLatentCount(cols)), (count) =>
      canInterpolate(count + 1),
    )
    return findFirstCount(maxCount, (count) => {
      const gain = this.getFit(count + 1).logLikelihood - this.getFit(count).logLikelihood
      return gain <= ((cols - count) * Math.log(rows)) / 2
    })
  }

  /** The fewest components that explain the fraction `variance` of the modeled variance. */
  selectByVariance(variance: number, maxCount: number): number {
    return findFirstCount(maxCount, (count) => {
      const { weights, noiseVariance } = this.getFit(count)
      const signal = weights.data.reduce(
        (sum, weight, p) => (p % weights.cols < count ? sum + weight * weight : sum),
        0,
      )
      return signal + count * noiseVariance >= variance * (signal + weights.rows * noiseVariance)
    })
  }
}
