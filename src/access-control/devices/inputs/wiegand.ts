import type { DeviceConfig } from './schemas.ts'

/** By frame length: the bits of the card number. The facility code is the rest, between the two parity bits. */
const NUMBER_BITS: Readonly<Record<number, number>> = { 26: 16, 34: 16, 37: 19 }

const countOnes = (bits: string): number => bits.replaceAll('0', '').length

/**
 * Decodes a frame of 26 (H10301), 34 (H10306) or 37 (H10304) bits. Returns undefined for another length, or if the
 * first half does not have even parity and the second odd parity.
 */
export function decodeWiegand(
  bitCount: number,
  value: bigint,
  format: DeviceConfig['cardFormat'],
): string | undefined {
  const numberBits = NUMBER_BITS[bitCount]
  if (!numberBits) return undefined
  const frame = value.toString(2).padStart(bitCount, '0')
  // The halves of a frame of odd length share its middle bit.
  const half = Math.ceil(bitCount / 2)
  if (
    frame.length > bitCount ||
    countOnes(frame.slice(0, half)) % 2 !== 0 ||
    countOnes(frame.slice(-half)) % 2 !== 1
  )
    return undefined
  const data = Number.parseInt(frame.slice(1, -1), 2)
  if (format === 'number') return String(data)
  // Without the padding, a comma before three digits would be read as a thousands separator.
  return `${Math.floor(data / 2 ** numberBits)},${String(data % 2 ** numberBits).padStart(5, '0')}`
}
