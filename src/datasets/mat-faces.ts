import { escapeControlCharacters, InputError } from '../core/index.ts'
import type { Picture } from '../image/index.ts'
import type { Dense } from '../linalg/index.ts'
import type { MatFile } from './binary/mat.ts'

/**
 * Each image has a fixed memory overhead, and a small compressed file can declare a billion one-pixel images.
 */
const MAX_IMAGES = 2_000_000

export interface MatFace {
  readonly name: string
  readonly label: string
  getImage(): Picture
}

function getMatrix({ matrices, skipped }: MatFile, name: string, displayName: string): Dense {
  const matrix = matrices.get(name)
  if (matrix) return matrix
  const available = [
    ...[...matrices].map(([key, { rows, cols }]) => `${key} (${rows}×${cols})`),
    ...[...skipped].map(([key, kind]) => `${key} (${kind})`),
  ]
  const problem = skipped.has(name)
    ? `"${name}" is ${skipped.get(name)}, not a full matrix of real numbers`
    : `there is no "${name}"; the file holds ${escapeControlCharacters(available.slice(0, 20).join(', ')) || 'nothing'}`
  throw new InputError(
    `${displayName}: ${problem}. Save "fea" with one picture a row, and "gnd" with a number for each.`,
  )
}

/**
 * The values that represent black and white: a conventional range if the data span one, or else the data's
 * own range.
 */
function findIntensityRange({ data, cols }: Dense, displayName: string): [number, number] {
  let [low, high, allIntegers] = [0, 0, true]
  for (let i = 0; i < data.length; i++) {
    const value = data[i]
    if (!Number.isFinite(value)) {
      const position = `row ${Math.floor(i / cols) + 1}, column ${(i % cols) + 1}`
      throw new InputError(
        `${displayName}: "fea" has ${value} at ${position}. Every pixel must be a finite number.`,
      )
    }
    if (value < low) low = value
    if (value > high) high = value
    allIntegers &&= Number.isInteger(value)
  }
  if (low < 0) return [low, high]
  if (high <= 1 && high >= 0.25) return [0, 1]
  if (high <= 255 && (allIntegers || high >= 64)) return [0, 255]
  if (high <= 65535 && high >= 16384) return [0, 65535]
  return [0, high]
}

/**
 * The faces of a MATLAB file with one square, column-major image in each row of `fea`, and labels in `gnd`.
 */
export function extractMatFaces(file: MatFile, path: string): MatFace[] {
  const displayName = escapeControlCharacters(path)
  if (file.matrices.has('trainIdx') && !file.matrices.has('fea')) {
    throw new InputError(
      `${displayName} holds a split ("trainIdx"), and no pictures. Give it to evaluate as --indices, beside the data set that it divides.`,
    )
  }
  const [fea, gnd] = [getMatrix(file, 'fea', displayName), getMatrix(file, 'gnd', displayName)]
  if (fea.data.length === 0)
    throw new InputError(`${displayName}: "fea" is empty. It needs one picture a row.`)
  if (gnd.data.length !== fea.rows || Math.min(gnd.rows, gnd.cols) !== 1) {
    const advice = gnd.data.length === fea.cols ? "Transpose it: fea = fea'." : 'Give one label for each row.'
    throw new InputError(
      `${displayName}: "gnd" is ${gnd.rows}×${gnd.cols}, but "fea" has ${fea.rows} rows. ${advice}`,
    )
  }
  if (fea.rows > MAX_IMAGES) {
    throw new InputError(
      `${displayName}: "fea" has ${fea.rows} rows, more than the limit of ${MAX_IMAGES} pictures. Save fewer.`,
    )
  }
  const side = Math.sqrt(fea.cols)
  if (!Number.isInteger(side)) {
    throw new InputError(
      `${displayName}: the rows of "fea" have ${fea.cols} values, which is not a square number, so the pictures' ` +
        'shape is unknown. Resize them to a square, or save them as files with a folder for each person.',
    )
  }
  const [black, white] = findIntensityRange(fea, displayName)
  const scale = 255 / (white - black)

  function getRowImage(row: number): Picture {
    const values = fea.data.subarray(row * fea.cols, (row + 1) * fea.cols)
    const data = new Uint8Array(fea.cols)
    for (let y = 0; y < side; y++) {
      for (let x = 0; x < side; x++) data[y * side + x] = (values[x * side + y] - black) * scale + 0.5
    }
    return { width: side, height: side, channels: 1, data }
  }

  return Array.from(gnd.data, (label, row): MatFace => {
    if (!Number.isFinite(label)) {
      throw new InputError(
        `${displayName}: "gnd" has ${label} at row ${row + 1}. Give each picture a number.`,
      )
    }
    return { name: `${path}#${row + 1}`, label: String(label), getImage: () => getRowImage(row) }
  })
}
