/** The `facespace/subspace` entry point. */
export {
  type Dense,
  eigh,
  type EighOptions,
  type EighResult,
  Matrix,
  type MatrixInput,
  type NumericArray,
  setThreads,
  svd,
  type SvdOptions,
  type SvdResult,
} from './linalg/index.ts'
export { InputError } from './core/index.ts'
export {
  covariance,
  IncrementalPca,
  type IncrementalPcaOptions,
  type Label,
  lda,
  Lda,
  type LdaData,
  type LdaOptions,
  pca,
  Pca,
  type PcaData,
  type PcaOptions,
  scatterMatrices,
} from './subspace/index.ts'
