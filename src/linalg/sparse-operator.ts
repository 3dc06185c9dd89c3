/**
 * The operator AᵀA, where A is a sparse operand or its transpose, whichever has fewer columns.
 *
 * A is copied into the workspace in panels of 1024 rows, whose products stay in the L1 cache, and a panel is split
 * into segments of 32,768 columns. An entry is its value and two 16-bit keys: twice its row and twice its column
 * within the segment. Entries are sorted by tiles of columns, with about one entry per row, so the kernel reads a
 * vector almost sequentially, and consecutive entries seldom add to the same sum. The shift is a rank-one matrix
 * pqᵀ, and p is stored as an extra column.
 */
import { computeUnitScale } from './input.ts'
import type { Operator } from './krylov-basis.ts'
import type { SparseOperand } from './sparse.ts'
import { computeStride, type Workspace } from './workspace.ts'

const ROW_BITS = 10
const COLUMN_BITS = 15
/** The size of a part: at least this many entries, and `MIN_PART_DENSITY` for each column of its partial sum. */
const MIN_PART_ENTRIES = 20_000
const MIN_PART_DENSITY = 4
const MAX_PARTS = 8

/** The factor of each column, times a power of two that keeps the operator's entries in range. */
function computeColumnFactors({ matrix: { data, indices, cols }, scale }: SparseOperand): Float64Array {
  const factors = scale ?? new Float64Array(cols).fill(1)
  let largest = 0
  for (let p = 0; p < data.length; p++) largest = Math.max(largest, Math.abs(data[p]) * factors[indices[p]])
  const unitScale = computeUnitScale(largest)
  return factors.map((factor) => factor * unitScale)
}

interface SparsePanels {
  readonly values: Float64Array
  readonly keys: Uint32Array
  /** The index of each segment's first entry, and the total count. */
  readonly starts: Int32Array
  readonly panelCount: number
}

/** A counting sort of the entries of A, and of `extraColumn` if there is one, by panel and tile. */
function loadPanels(
  workspace: Workspace,
  { data, indices, indptr, rows, cols }: SparseOperand['matrix'],
  transposed: boolean,
  factors: Float64Array,
  extraColumn: Float64Array | undefined,
): SparsePanels {
  const [length, size] = transposed ? [cols, rows] : [rows, cols]
  const tileBits = Math.min(COLUMN_BITS, Math.floor(Math.log2((length * size) / (data.length + 1) + 1)))
  const [panelCount, segmentCount] = [((length - 1) >> ROW_BITS) + 1, (size >> COLUMN_BITS) + 1]
  const tileCount = (size >> tileBits) + 1
  const entryCount = data.length + (extraColumn?.length ?? 0)
  const startCount = panelCount * segmentCount + 1
  workspace.checkCapacity(12 * entryCount + 4 * startCount)
  const values = workspace.view(Float64Array, workspace.allocate(8 * entryCount), entryCount)
  const keys = workspace.view(Uint32Array, workspace.allocate(4 * entryCount), entryCount)
  const starts = workspace.view(Int32Array, workspace.allocate(4 * startCount), startCount)

  const offsets = new Int32Array(panelCount * tileCount + 1)
  const getTile = (row: number, col: number): number => (row >> ROW_BITS) * tileCount + (col >> tileBits)
  for (let i = 0; i < rows; i++) {
    for (let p = indptr[i], end = indptr[i + 1]; p < end; p++)
      offsets[1 + (transposed ? getTile(indices[p], i) : getTile(i, indices[p]))]++
  }
  extraColumn?.forEach((_, row) => offsets[1 + getTile(row, size)]++)
  for (let tile = 1; tile < offsets.length; tile++) offsets[tile] += offsets[tile - 1]
  for (let i = 0; i < startCount; i++)
    starts[i] = offsets[getTile(Math.floor(i / segmentCount) << ROW_BITS, (i % segmentCount) << COLUMN_BITS)]

  function addEntry(row: number, col: number, value: number): void {
    const index = offsets[getTile(row, col)]++
    keys[index] = (col << 17) | ((row & ((1 << ROW_BITS) - 1)) << 1)
    values[index] = value
  }
  for (let i = 0; i < rows; i++) {
    for (let p = indptr[i], end = indptr[i + 1]; p < end; p++) {
      const j = indices[p]
      addEntry(transposed ? j : i, transposed ? i : j, data[p] * factors[j])
    }
  }
  extraColumn?.forEach((value, row) => addEntry(row, size, value))
  return { values, keys, starts, panelCount }
}

/** The operator has an arbitrary scale, and is valid until the enclosing workspace scope ends. */
export function createSparseOperator(
  workspace: Workspace,
  operand: SparseOperand,
  transposed: boolean,
): Operator {
  const { matrix } = operand
  const size = transposed ? matrix.rows : matrix.cols
  const factors = computeColumnFactors(operand)
  const shift = operand.shift?.map((value, j) => value * factors[j])
  const ones = shift && new Float64Array(matrix.rows).fill(1)
  const [p, q = new Float64Array(size)] = transposed ? [shift, ones] : [ones, shift]
  const { values, keys, starts, panelCount } = loadPanels(workspace, matrix, transposed, factors, p)
  const partEntries = Math.max(MIN_PART_ENTRIES, MIN_PART_DENSITY * size)
  const parts = Math.min(MAX_PARTS, 2 ** Math.floor(Math.log2(Math.max(1, values.length / partEntries))))
  const cols = size + 1
  const [input, output] = [workspace.allocate(16 * cols), workspace.allocate(16 * cols * parts)]
  const products = workspace.allocate((16 * parts) << ROW_BITS)
  const step = computeStride(size) / 8
  return {
    size,
    blockSize: 2,
    cost: 8 * values.length,
    apply(x, y) {
      const { heap } = workspace
      for (let c = 0; c < 2; c++) {
        const [from, to] = [x / 8 + c * step, input / 8 + c]
        let product = 0
        for (let j = 0; j < size; j++) product += q[j] * (heap[to + 2 * j] = heap[from + j])
        heap[to + 2 * size] = -product
      }
      // prettier-ignore
      workspace.kernels.multiplyNormalSparse(
        parts, values.byteOffset, keys.byteOffset, starts.byteOffset, panelCount, cols, input, output, products,
      )
      for (let c = 0; c < 2; c++) {
        const [from, to] = [output / 8 + c, y / 8 + c * step]
        const product = heap[from + 2 * size]
        for (let j = 0; j < size; j++) heap[to + j] = heap[from + 2 * j] - q[j] * product
      }
    },
  }
}
