/** Parser for the Matrix Market exchange format (.mtx), in its coordinate and array layouts. */
import { escapeControlCharacters, InputError, quote, UnreadableError } from '../../core/index.ts'
import { createSparse, type Sparse } from '../../linalg/index.ts'
import { parsePlainNumber } from '../tables/cells.ts'
import { checkTableSize } from '../tables/columns.ts'

const BANNER =
  /^%%MatrixMarket\s+matrix\s+(coordinate|array)\s+(real|double|integer|pattern)\s+(general|symmetric|skew-symmetric)\s/i

export const isMatrixMarket = (bytes: Uint8Array): boolean =>
  /^%%MatrixMarket/i.test(new TextDecoder().decode(bytes.subarray(0, 32)))

/** The position of each value in the array layout: by column, and only below the diagonal if it is mirrored. */
function* listArrayPositions(rows: number, cols: number, symmetry: string): Generator<[number, number]> {
  for (let j = 1; j <= cols; j++) {
    for (let i = symmetry === 'general' ? 1 : symmetry === 'symmetric' ? j : j + 1; i <= rows; i++)
      yield [i, j]
  }
}

export function parseMatrixMarket(bytes: Uint8Array, path: string): Sparse {
  const text = new TextDecoder().decode(bytes)
  const [, layout, field, symmetry] = BANNER.exec(text)?.map((word) => word.toLowerCase()) ?? []
  if (!layout)
    throw new UnreadableError(path, 'its first line does not declare a real, integer or pattern matrix')
  const lines = text.matchAll(/^[ \t]*[^%\s].*/gm)
  const createLineError = (match: RegExpExecArray, expected: string): InputError => {
    const line = text.slice(0, match.index).split('\n').length
    return new InputError(
      `${escapeControlCharacters(path)} line ${line}: expected ${expected}, but found ${quote(match[0].slice(0, 80))}.`,
    )
  }
  const parseLine = (match: RegExpExecArray, count: number): number[] => {
    const numbers = match[0]
      .trim()
      .split(/\s+/, count + 1)
      .map((word) => parsePlainNumber(word, '.'))
    if (numbers.length !== count || numbers.some(Number.isNaN))
      throw createLineError(match, `${count} finite number(s)`)
    return numbers
  }

  const sizeLine = lines.next().value
  if (!sizeLine) throw new UnreadableError(path, 'the Matrix Market file is cut off before its size')
  const isArray = layout === 'array'
  const mirrorSign = symmetry === 'general' ? 0 : symmetry === 'symmetric' ? 1 : -1
  const sizes = parseLine(sizeLine, isArray ? 2 : 3)
  const [rows, cols, entryCount = mirrorSign ? (rows * (rows + mirrorSign)) / 2 : rows * cols] = sizes
  if (!sizes.every((size) => Number.isInteger(size) && size >= 0) || (mirrorSign && rows !== cols))
    throw createLineError(sizeLine, `the size of a ${symmetry} matrix`)
  checkTableSize(path, rows, cols)

  // An entry takes at least two characters, which bounds the memory for a false count.
  const capacity = Math.min(entryCount, text.length >> 1) * (mirrorSign ? 2 : 1)
  const [rowIndices, columnIndices, values] = [
    new Int32Array(capacity),
    new Int32Array(capacity),
    new Float64Array(capacity),
  ]
  let [readCount, storedCount] = [0, 0]
  const addEntry = (row: number, col: number, value: number): void => {
    rowIndices[storedCount] = row - 1
    columnIndices[storedCount] = col - 1
    values[storedCount++] = value
  }
  const positions = listArrayPositions(rows, cols, symmetry)
  for (const match of lines) {
    if (++readCount > entryCount) throw createLineError(match, `no more than ${entryCount} entries`)
    const [row, col, value = 1] = isArray
      ? [...positions.next().value, ...parseLine(match, 1)]
      : parseLine(match, field === 'pattern' ? 2 : 3)
    if (!(
      Number.isInteger(row) &&
      Number.isInteger(col) &&
      row >= 1 &&
      row <= rows &&
      col >= 1 &&
      col <= cols
    ))
      throw createLineError(match, `a row from 1 to ${rows} and a column from 1 to ${cols}`)
    addEntry(row, col, value)
    if (mirrorSign && row !== col) addEntry(col, row, mirrorSign * value)
  }
  if (readCount < entryCount)
    throw new UnreadableError(path, `it is cut off after ${readCount} of ${entryCount} entries`)
  return createSparse(rows, cols, rowIndices, columnIndices, values.subarray(0, storedCount))
}
