/** Compares the number readers of text tables with `Number`. */
import { ok } from 'node:assert'
import { parseFormattedNumber, parsePlainNumber } from '../../src/datasets/tables/cells.ts'
import { scanDecimal } from '../../src/datasets/tables/decimal-scanner.ts'
import type { FuzzTarget, Mutator } from './mutator.ts'

const DECIMAL = /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i

function createDecimal(mutator: Mutator): string {
  const createDigits = (maxCount: number): string =>
    mutator.nextBytes(mutator.nextInteger(maxCount), mutator.pick([10, 10, 2])).join('')
  // An odd integer above 2⁵³ is a tie between two doubles.
  if (mutator.nextBoolean(0.1))
    return `${2n ** 53n + BigInt(mutator.nextInteger(2 ** 30))}.${createDigits(4)}`
  if (mutator.nextBoolean(0.2))
    return String(mutator.nextInteger(2 ** 30) / (1 + mutator.nextInteger(2 ** 30)))
  const exponent = mutator.nextBoolean(0.3)
    ? mutator.pick(['e', 'E-', 'e+']) + mutator.mutateDecimal(mutator.nextInteger(25))
    : ''
  return (
    mutator.pick(['', '', '-', '+']) +
    createDigits(14) +
    mutator.pick(['.', '.', '']) +
    createDigits(16) +
    exponent
  )
}

export const number: FuzzTarget = {
  createMutant(mutator) {
    const [prefix, suffix] = mutator.nextBoolean(0.8)
      ? ['', '']
      : mutator.pick([
          ['$', ''],
          ['(', ')'],
          ['', ' %'],
          ['1,', ''],
          ['0x', ''],
        ])
    return mutator.corruptBytes(Buffer.from(prefix + createDecimal(mutator) + suffix), 0.3)
  },
  read(bytes) {
    const output = new Float64Array(1)
    const end = scanDecimal(Buffer.concat([bytes, Buffer.from('\n')]), 0, '.'.charCodeAt(0), output, 0)
    ok(
      end < 0 || Object.is(output[0], Number(bytes.toString('latin1', 0, end))),
      'scanDecimal differs from Number',
    )
    const cell = bytes.toString().trim()
    const expected = DECIMAL.test(cell) && Number.isFinite(Number(cell)) ? Number(cell) : NaN
    ok(Object.is(parsePlainNumber(cell, '.'), expected), 'parsePlainNumber differs from Number')
    const value = parseFormattedNumber(cell, '.')
    const swapped = cell.replaceAll(/[.,]/g, (mark) => (mark === '.' ? ',' : '.'))
    ok(Number.isNaN(expected) || value === expected, 'parseFormattedNumber differs from Number')
    ok(
      Number.isNaN(expected) || parseFormattedNumber(swapped, ',') === expected,
      'the decimal comma changes the value',
    )
    return Number.isFinite(value)
  },
}
