import { argsortDescending } from './eigenpairs.ts'
import { checkFinite, computeUnitScale } from './input.ts'
import { Matrix } from './matrix.ts'
import { getDepth, getLineCount, type Operand } from './panels.ts'
import { allocateFactors, allocateRows, type Reflectors, type WorkspaceRows } from './reflectors.ts'
import { withWorkspace, type Workspace } from './workspace.ts'

/** How an operand is loaded: sorted by descending magnitude, which keeps the relative error of small entries small. */
export interface Ordering {
  /** Whether the magnitudes differ enough that the lines or their entries are sorted. */
  readonly isGraded: boolean
  /** The power of two that multiplies each entry. */
  readonly scale: number
  /** The original index of each line, and of each entry of a line. */
  readonly lineOrder: readonly number[]
  readonly entryOrder: readonly number[]
}

/** The largest magnitude in each row and in each column of an operand's matrix. */
function computeMaxMagnitudes({ matrix, shift, scale }: Operand): [number[], number[]] {
  const { data, rows, cols } = matrix
  const byRow: number[] = []
  const byColumn: number[] = []
  for (let j = 0; j < cols; j++) byColumn.push(0)
  for (let i = 0; i < rows; i++) {
    let largest = 0
    for (let j = 0; j < cols; j++) {
      const size = Math.abs((data[i * cols + j] - (shift ? shift[j] : 0)) * (scale ? scale[j] : 1))
      if (!(size <= Number.MAX_VALUE)) checkFinite(matrix)
      if (size > largest) largest = size
      if (size > byColumn[j]) byColumn[j] = size
    }
    byRow.push(largest)
  }
  return [byRow, byColumn]
}

/** Whether `sizes` span more than a factor of 100. */
function isGraded(sizes: number[]): boolean {
  let smallest = Infinity
  let largest = 0
  for (const size of sizes) {
    if (size < smallest) smallest = size
    if (size > largest) largest = size
  }
  return largest > 100 * smallest
}

export function computeOrdering(a: Operand): Ordering {
  const magnitudes = computeMaxMagnitudes(a)
  const [rowOrder, columnOrder] = magnitudes.map((sizes) =>
    isGraded(sizes) ? argsortDescending(sizes) : sizes.map((_, i) => i),
  )
  return {
    isGraded: magnitudes.some(isGraded),
    scale: computeUnitScale(magnitudes[0].reduce((x, y) => Math.max(x, y))),
    lineOrder: a.transposed ? columnOrder : rowOrder,
    entryOrder: a.transposed ? rowOrder : columnOrder,
  }
}

/** Copies `a` into the workspace in the given order, with one line per row, or per column if `asColumns`. */
export function loadOrdered(
  workspace: Workspace,
  a: Operand,
  ordering: Ordering,
  asColumns: boolean,
): WorkspaceRows {
  const { matrix, transposed = false, shift, scale } = a
  const { data, rows, cols } = matrix
  const isFlipped = transposed !== asColumns
  const result = isFlipped ? allocateRows(workspace, cols, rows) : allocateRows(workspace, rows, cols)
  const [rowStep, columnStep] = isFlipped ? [1, result.stride / 8] : [result.stride / 8, 1]
  const { lineOrder, entryOrder, scale: unitScale } = ordering
  const [rowOrder, columnOrder] = transposed ? [entryOrder, lineOrder] : [lineOrder, entryOrder]
  const { heap } = workspace
  for (let i = 0; i < rows; i++) {
    const from = rowOrder[i] * cols
    for (let j = 0, to = result.address / 8 + i * rowStep; j < cols; j++, to += columnStep) {
      const column = columnOrder[j]
      heap[to] = (data[from + column] - (shift ? shift[column] : 0)) * (scale ? scale[column] : 1) * unitScale
    }
  }
  return result
}

/** Householder QR of an operand with at least as many lines as depth, in the given order. */
export function factorQr(
  workspace: Workspace,
  a: Operand,
  ordering: Ordering,
): { q: Reflectors; r: WorkspaceRows } {
  const rows = getLineCount(a)
  const cols = getDepth(a)
  workspace.recordWork(2 * rows * cols * cols)
  const { address, stride } = loadOrdered(workspace, a, ordering, true)
  const r = allocateRows(workspace, cols, cols)
  workspace.kernels.factorQr(
    address,
    stride,
    rows,
    cols,
    r.address,
    r.stride,
    allocateFactors(workspace, cols),
  )
  return { q: { address, stride, count: cols, size: rows, offset: 0 }, r }
}

/** Computes a square matrix F with FᵀF = AᵀA by QR, without forming AᵀA. */
export function computeSquareFactor(a: Operand): Matrix {
  return withWorkspace((workspace) => {
    const ordering = computeOrdering(a)
    const { address, stride } = factorQr(workspace, a, ordering).r
    const { scale, entryOrder } = ordering
    const size = entryOrder.length
    const data = new Float64Array(size * size)
    const { heap } = workspace
    for (let i = 0; i < size; i++) {
      const row = (address + i * stride) / 8
      for (let j = i; j < size; j++) data[i * size + entryOrder[j]] = heap[row + j] / scale
    }
    return new Matrix(size, size, data)
  })
}
