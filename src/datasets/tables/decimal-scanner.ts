/** Converts decimal ASCII to the nearest double, as `Number` does, but with no string. */

/** The powers of ten that are exact as doubles. */
const POWERS_OF_TEN = Float64Array.from({ length: 23 }, (_, power) => Number(`1e${power}`))

/** The rounding error of a·b, exactly (Dekker). */
function computeProductError(a: number, b: number): number {
  const aHigh = a * 134_217_729 - (a * 134_217_729 - a)
  const bHigh = b * 134_217_729 - (b * 134_217_729 - b)
  return aHigh * bHigh - a * b + aHigh * (b - bHigh) + (a - aHigh) * bHigh + (a - aHigh) * (b - bHigh)
}

/** (head·10^tailDigits + tail) / 10^decimals, in twice the precision. Returns NaN if that is not enough. */
function divideLongInteger(head: number, tail: number, tailDigits: number, decimals: number): number {
  const divisor = POWERS_OF_TEN[decimals]
  const high = head * POWERS_OF_TEN[tailDigits]
  const low = computeProductError(head, POWERS_OF_TEN[tailDigits]) + tail
  const quotient = high / divisor
  const correction = (high - quotient * divisor - computeProductError(quotient, divisor) + low) / divisor
  // Near a tie between two doubles, the error of `correction` could decide the result.
  const margin = quotient * 1e-28
  const result = quotient + (correction + margin)
  return result === quotient + (correction - margin) ? result : NaN
}

/**
 * Reads a number such as -1.5e-3 from `start` on into `output[outputIndex]`, and returns the index after it. Returns
 * −1 if there is none, or if it has too many digits or too large an exponent to convert quickly. `bytes` must end
 * with a byte that is not part of a number.
 */
export function scanDecimal(
  bytes: Uint8Array,
  start: number,
  markCode: number,
  output: Float64Array,
  outputIndex: number,
): number {
  // These are local because bundling turns a module's constants into variables, which V8 cannot fold.
  const PLUS = 43
  const MINUS = 45
  const ZERO = 48
  const LOWERCASE_E = 101
  /** Below this, `head` is still exact after one more digit. Later digits go to `tail`. */
  const MAX_HEAD = 1e14
  const MAX_TAIL_DIGITS = 7
  // The sign is applied as a factor, because a branch on it would mispredict half the time.
  const signLength = +(bytes[start] === MINUS)
  let index = start + signLength
  let head = 0
  let tail = 0
  let tailDigits = 0
  let markIndex = -1
  for (; ; index++) {
    const digit = bytes[index] - ZERO
    if (digit >>> 0 > 9) {
      if (digit + ZERO !== markCode || markIndex >= 0) break
      markIndex = index
    } else if (head < MAX_HEAD) head = 10 * head + digit
    else if (++tailDigits <= MAX_TAIL_DIGITS) tail = 10 * tail + digit
    else return -1
  }
  if (index - start - signLength === (markIndex < 0 ? 0 : 1)) return -1
  let decimals = markIndex < 0 ? 0 : index - 1 - markIndex
  if ((bytes[index] | 32) === LOWERCASE_E) {
    const signCode = bytes[++index]
    if (signCode === MINUS || signCode === PLUS) index++
    const first = index
    let exponent = 0
    while ((bytes[index] - ZERO) >>> 0 <= 9) exponent = 10 * exponent + bytes[index++] - ZERO
    if (index === first) return -1
    decimals += signCode === MINUS ? exponent : -exponent
  }
  const powers = POWERS_OF_TEN
  if (Math.abs(decimals) >= powers.length || (tailDigits > 0 && decimals < 0)) return -1
  // Two exact operands are rounded once.
  let magnitude = decimals < 0 ? head * powers[-decimals] : head / powers[decimals]
  if (tailDigits > 0) magnitude = divideLongInteger(head, tail, tailDigits, decimals)
  output[outputIndex] = (1 - 2 * signLength) * magnitude
  return Number.isNaN(magnitude) ? -1 : index
}
