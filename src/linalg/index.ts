export {
  type ByteProjection,
  combineDirections,
  computeSquaredLengths,
  createByteProjection,
  dequantizeDirections,
  projectBytes,
} from './byte-projection.ts'
export { Cholesky } from './cholesky.ts'
export { computeSquaredDistances } from './distances.ts'
export { type CountSelector, type Eigenpairs, normalizeRowSigns } from './eigenpairs.ts'
export { eigh, type EighOptions, type EighResult, findLargestEigenpairs } from './eigh.ts'
export {
  checkFinite,
  createEntryError,
  type DenseOptions,
  isBytes,
  isInSafeRange,
  narrowToBytes,
  toDense,
} from './input.ts'
export { runLanczos } from './lanczos.ts'
export { type Dense, Matrix, type MatrixInput, type NumericArray } from './matrix.ts'
export { createNormalOperator, getMaxProducts, isLanczosFaster } from './normal-operator.ts'
export type { Operand } from './panels.ts'
export { computeGram, multiply } from './product.ts'
export { computeSquareFactor } from './qr.ts'
export {
  computePairwiseSquaredDistances,
  computeSquaredDistanceToRow,
  computeSquaredRowNorms,
  groupIndicesByLabel,
  normalizeRows,
  sampleEvenly,
  scaleColumns,
  selectRows,
} from './row-operations.ts'
export {
  createSparse,
  densifyRows,
  isSparse,
  multiplySparse,
  selectSparseColumns,
  type Sparse,
  type SparseInput,
  type SparseOperand,
  toSparse,
  transposeSparse,
} from './sparse.ts'
export { decomposeSparse, findRightSingularVectors, svd, type SvdOptions, type SvdResult } from './svd.ts'
export {
  computeSquaredNorm,
  computeTrace,
  multiplySymmetric,
  subtractOuterProducts,
  type Symmetric,
  toMatrix,
} from './symmetric.ts'
export { setThreads, withWorkspace, Workspace } from './workspace.ts'
