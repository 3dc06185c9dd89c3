/** The special functions behind rank selection and outlier limits. */

/** ln Γ(x) for x > 0, by Stirling's series after a shift to x ≥ 15. */
export function computeLogGamma(x: number): number {
  if (x < 15) return computeLogGamma(x + 1) - Math.log(x)
  const r = 1 / (x * x)
  const series = (1 / 12 - r * (1 / 360 - r * (1 / 1260 - r / 1680))) / x
  return (x - 0.5) * Math.log(x) - x + Math.log(2 * Math.PI) / 2 + series
}

/** The regularized incomplete beta function, by Lentz's evaluation of its continued fraction. */
function computeIncompleteBeta(x: number, a: number, b: number): number {
  if (x > (a + 1) / (a + b + 2)) return 1 - computeIncompleteBeta(1 - x, b, a)
  let [fraction, upper, lower] = [1, 1, 0]
  for (let step = 1, change = 0; Math.abs(change - 1) > 1e-14; step++) {
    const m = step >> 1
    const term = ((step % 2 ? -(a + m) * (a + b + m) : m * (b - m)) * x) / ((a + step - 1) * (a + step))
    lower = 1 / (1 + term * lower)
    upper = 1 + term / upper
    change = upper * lower
    fraction *= change
  }
  const logBeta = computeLogGamma(a) + computeLogGamma(b) - computeLogGamma(a + b)
  return Math.exp(a * Math.log(x) + b * Math.log1p(-x) - logBeta) / (a * fraction)
}

/** Beyond this many denominator degrees of freedom, the quantile changes less than its rounding error grows. */
const MAX_DENOMINATOR_DEGREES = 1e9

/** The quantile of the F distribution, by bisection on its logarithm. */
export function computeFQuantile(
  probability: number,
  numeratorDegrees: number,
  denominatorDegrees: number,
): number {
  const [a, b] = [numeratorDegrees / 2, Math.min(denominatorDegrees, MAX_DENOMINATOR_DEGREES) / 2]
  let [low, high] = [-50, 50]
  while (high - low > 1e-12) {
    const middle = (low + high) / 2
    if (computeIncompleteBeta(a / (a + b * Math.exp(-middle)), a, b) < probability) low = middle
    else high = middle
  }
  return Math.exp(low)
}
