/** Seeded matrices, the same in every run. */
import { createSeededRandom } from '../src/core/random.ts'
import type { Dense } from '../src/linalg/matrix.ts'
import type { Sparse } from '../src/linalg/sparse.ts'

/** Independent entries of unit variance: a flat spectrum, the hardest for solvers that iterate. */
export function createFlatMatrix(rows: number, cols: number): Dense<Float64Array> {
  const random = createSeededRandom(1)
  const data = new Float64Array(rows * cols).map(() => Math.sqrt(12) * (random() - 0.5))
  return { data, rows, cols }
}

/** Each row is a random walk. The matrix has full rank, and its k-th variance falls as 1/k². */
export function createDecayingMatrix(rows: number, cols: number): Dense<Float64Array> {
  const { data } = createFlatMatrix(rows, cols)
  for (let i = 0; i < data.length; i++) data[i] = data[i] / Math.sqrt(cols) + (i % cols ? data[i - 1] : 0)
  return { data, rows, cols }
}

/** Maps entries of about unit variance to gray levels. */
export function quantizeToBytes({ data, rows, cols }: Dense<Float64Array>): Dense<Uint8Array> {
  const clamped = new Uint8ClampedArray(data.map((value) => 128 + 40 * value))
  return { data: new Uint8Array(clamped.buffer), rows, cols }
}

export function createSymmetricMatrix(size: number): Dense<Float64Array> {
  const matrix = createFlatMatrix(size, size)
  const { data } = matrix
  for (let i = 0; i < size; i++) for (let j = 0; j < i; j++) data[i * size + j] = data[j * size + i]
  return matrix
}

/** Each entry is nonzero with probability `density`, and then uniform in [0, 1) times `getColumnScale`. */
export function createSparseMatrix(
  rows: number,
  cols: number,
  density: number,
  getColumnScale: (column: number) => number = () => 1,
): Sparse {
  const random = createSeededRandom(1)
  const capacity = Math.ceil(1.01 * rows * cols * density + 10_000)
  const [data, indices, indptr] = [
    new Float64Array(capacity),
    new Int32Array(capacity),
    new Int32Array(rows + 1),
  ]
  const drawGap = (): number => 1 + Math.floor(Math.log(1 - random()) / Math.log(1 - density))
  let count = 0
  for (let i = 0; i < rows; indptr[++i] = count) {
    for (let j = drawGap() - 1; j < cols; j += drawGap()) {
      indices[count] = j
      data[count++] = random() * getColumnScale(j)
    }
  }
  return {
    format: 'csr',
    data: data.subarray(0, count),
    indices: indices.subarray(0, count),
    indptr,
    rows,
    cols,
  }
}
