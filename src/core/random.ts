/** Returns a uniformly distributed number in [0, 1). */
export type Random = () => number

/** Creates a deterministic generator (a counter and a 32-bit mixer). Not cryptographically secure. */
export function createSeededRandom(seed: number): Random {
  let counter = Math.imul(seed, 0x2c1b3c6d)
  return () => {
    counter = (counter + 0x9e3779b9) | 0
    let bits = Math.imul(counter ^ (counter >>> 16), 0x85ebca6b)
    bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35)
    return ((bits ^ (bits >>> 16)) >>> 0) / 2 ** 32
  }
}

/** Samples the standard normal distribution with the Box–Muller transform. */
export function sampleGaussian(random: Random): number {
  return Math.sqrt(-2 * Math.log(1 - random())) * Math.cos(2 * Math.PI * random())
}
