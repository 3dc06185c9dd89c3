/** Small symmetric matrices, stored as their lower triangle row by row. A leading block is a prefix. */

/** The number of entries in a triangle of `size` rows, which is also the offset of row `size`. */
export const getPackedSize = (size: number): number => (size * (size + 1)) / 2

/** Adds `vector`·`vector`ᵀ to `packed`. */
export function addOuterProduct(packed: Float64Array, vector: Float64Array): void {
  for (let a = 0, p = 0; a < vector.length; a++)
    for (let b = 0; b <= a; b++) packed[p++] += vector[a] * vector[b]
}

/** Replaces the leading `size` rows with their Cholesky factor L. Pivots are at least `minPivot`. */
export function factorizePacked(packed: Float64Array, size: number, minPivot: number): void {
  for (let a = 0, rowA = 0; a < size; rowA += ++a) {
    for (let b = 0, rowB = 0; b <= a; rowB += ++b) {
      let sum = packed[rowA + b]
      for (let c = 0; c < b; c++) sum -= packed[rowA + c] * packed[rowB + c]
      packed[rowA + b] = a === b ? Math.sqrt(Math.max(sum, minPivot)) : sum / packed[rowB + b]
    }
  }
}

/** Solves LLᵀz = `vector` in place. */
export function solvePacked(factor: Float64Array, vector: Float64Array): void {
  for (let a = 0, row = 0; a < vector.length; row += ++a) {
    let sum = vector[a]
    for (let b = 0; b < a; b++) sum -= factor[row + b] * vector[b]
    vector[a] = sum / factor[row + a]
  }
  for (let a = vector.length - 1; a >= 0; a--) {
    const row = getPackedSize(a)
    const value = (vector[a] /= factor[row + a])
    for (let b = 0; b < a; b++) vector[b] -= factor[row + b] * value
  }
}

/** Replaces the factor L in the leading `size` rows with `multiplier`·(LLᵀ)⁻¹. */
export function invertPacked(packed: Float64Array, size: number, multiplier: number): void {
  // First L⁻¹, then L⁻ᵀL⁻¹. In this order each entry is overwritten after its last use.
  for (let a = 0, rowA = 0; a < size; rowA += ++a) {
    const reciprocal = 1 / packed[rowA + a]
    for (let b = 0; b < a; b++) {
      let sum = 0
      for (let c = b, rowC = getPackedSize(b); c < a; rowC += ++c) sum += packed[rowA + c] * packed[rowC + b]
      packed[rowA + b] = -sum * reciprocal
    }
    packed[rowA + a] = reciprocal
  }
  for (let a = 0, rowA = 0; a < size; rowA += ++a) {
    for (let b = 0; b <= a; b++) {
      let sum = 0
      for (let c = a, rowC = rowA; c < size; rowC += ++c) sum += packed[rowC + a] * packed[rowC + b]
      packed[rowA + b] = multiplier * sum
    }
  }
}
