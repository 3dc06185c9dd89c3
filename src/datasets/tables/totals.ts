/** Detects rows of totals or means, which must not be analyzed as samples. */
import type { Dense } from '../../linalg/index.ts'
import type { Row } from '../text/delimited.ts'

const TOTAL_LABEL =
  /^(grand |sub-? ?)?(totals?|totale|totaal|sum|summe|suma|somme|gesamt\p{L}*|mean|average)\s*:?$/iu
/** Relative tolerance, since totals are computed before their terms are rounded for display. */
export const ROUNDING_TOLERANCE = 0.005

export const isTotalLabel = (cell: string): boolean => TOTAL_LABEL.test(cell)
export const hasTotalLabel = ({ cells }: Row): boolean => isTotalLabel(cells.find(Boolean)!)

/**
 * Whether each of `values` is the sum or the mean of its column from `startRow` on. NaN represents an empty
 * cell.
 */
export function isSummaryRow(
  values: ArrayLike<number>,
  { data, rows, cols }: Dense,
  startRow: number,
  tolerance: number,
): boolean {
  for (let j = 0; j < cols; j++) {
    let [sum, absoluteSum, count] = [0, 0, 0]
    for (let i = startRow; i < rows; i++) {
      if (Number.isNaN(data[i * cols + j])) continue
      count++
      sum += data[i * cols + j]
      absoluteSum += Math.abs(data[i * cols + j])
    }
    const differs = (factor: number): boolean => Math.abs(values[j] * factor - sum) > tolerance * absoluteSum
    if (differs(1) && (tolerance < ROUNDING_TOLERANCE || differs(count))) return false
  }
  return rows > startRow
}
