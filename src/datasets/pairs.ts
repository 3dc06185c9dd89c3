/** Parser for LFW's pairs file. */
import { escapeControlCharacters, InputError, normalizeLabel, quote } from '../core/index.ts'
import type { Dataset, Sample } from './dataset.ts'
import { readRows, type Row } from './text/delimited.ts'
import { findHeader } from './text/header.ts'

export interface Pair {
  readonly line: number
  readonly fold: number
  readonly same: boolean
  readonly images: readonly { readonly label: string; readonly number: number }[]
}

const MAX_FOLDS = 1000
/** The fold count for a file that declares no folds, such as LFW's development lists. */
const DEFAULT_FOLD_COUNT = 10

/** A spreadsheet or data frame may write 4 as 4.0. */
const isInteger = (cell: string): boolean => /^\d+(\.0*)?(e\+?\d\d?)?$/i.test(cell)

function parsePairRow({ cells }: Row): Pick<Pair, 'images' | 'same'> | undefined {
  if (cells.length < 3 || cells.length > 4) return undefined
  const expandedCells = cells.length === 3 ? cells.toSpliced(2, 0, cells[0]) : cells
  const [label, number, secondLabel, secondNumber] = expandedCells.map(normalizeLabel)
  if (!label || !secondLabel || !isInteger(number) || !isInteger(secondNumber)) return undefined
  const images = [
    { label, number: Number(number) },
    { label: secondLabel, number: Number(secondNumber) },
  ]
  return { same: label === secondLabel, images }
}

/**
 * Parses a line `folds n`, then for each fold n lines `name 1 4` and n lines `name 1 other 2`. `name` is used
 * in error messages.
 */
export function parsePairs(bytes: Uint8Array, name: string): Pair[] {
  const rows = readRows(bytes, name, { allowSpaces: true })
  const { header, precedingRows } = findHeader(rows, {
    isData: (row) => parsePairRow(row) !== undefined,
    scoreHeader: ({ cells }) => (cells.length <= 2 && cells.every(isInteger) ? 1 : 0),
  })
  const throwInvalidPair = ({ line, cells }: Row): never => {
    throw new InputError(
      `${escapeControlCharacters(name)} line ${line}: ${quote(cells.join(' '))} is not a pair. Write "name 1 4" for one person, or "name 1 other 2" for two.`,
    )
  }
  // A malformed pair must not be skipped as a title, unless the declared count would reveal the loss.
  const malformedRow = precedingRows.find(
    (row) => row.line > (header?.line ?? 0) && row.cells.slice(1).some(isInteger),
  )
  if (malformedRow) throwInvalidPair(malformedRow)
  const pairs = rows
    .slice(precedingRows.length)
    .map((row) => ({ line: row.line, ...(parsePairRow(row) ?? throwInvalidPair(row)) }))
  const counts = header?.cells.map(Number)
  if (pairs.length === 0)
    throw new InputError(`${quote(name)} has no pairs, such as "name 1 4" or "name 1 other 2".`)
  const [folds, pairsPerClass] = counts?.length === 1 ? [1, counts[0]] : (counts ?? [1, pairs.length / 2])
  if (2 * folds * pairsPerClass !== pairs.length) {
    throw new InputError(
      `${quote(name)} begins by announcing ${2 * folds * pairsPerClass} pairs (${folds} × 2 × ${pairsPerClass}), but has ${pairs.length}. Correct that line, or copy the file again.`,
    )
  }
  if (folds > MAX_FOLDS)
    throw new InputError(`${quote(name)} has ${folds} folds, and the limit is ${MAX_FOLDS}.`)
  return pairs.map((pair, i) => ({
    ...pair,
    fold: folds > 1 ? Math.floor(i / (2 * pairsPerClass)) : i % DEFAULT_FOLD_COUNT,
  }))
}

/** Each pair's two samples. Image 4 of a person is their file whose name ends in that number. */
export function findPairSamples(pairs: readonly Pair[], { samples }: Dataset, pairsPath: string): Sample[][] {
  const samplesByKey = Map.groupBy(
    samples,
    ({ name, label }) => `${Number(/(?<!\d)(\d+)(\.\w+)?$/.exec(name)?.[1])} ${label}`,
  )
  return pairs.map(({ line, images }) =>
    images.map(({ label, number }) => {
      const matches = samplesByKey.get(`${number} ${label}`) ?? []
      if (matches.length === 1) return matches[0]
      const file = `${label}/${label}_${String(number).padStart(4, '0')}.jpg`
      throw new InputError(
        `${escapeControlCharacters(pairsPath)} line ${line}: the data set has ${matches.length === 0 ? 'no picture' : 'several pictures numbered'} ${number} of ${quote(label)}. It needs one file such as ${quote(file)}.`,
      )
    }),
  )
}
