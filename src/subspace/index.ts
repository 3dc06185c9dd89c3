export { type Classes, groupRows, type Label, scatterMatrices } from './classes.ts'
export {
  createCorruptModelError,
  type Fields,
  packContainer,
  readContainer,
  unpackContainer,
} from './container.ts'
export { covariance } from './covariance.ts'
export { FieldReader } from './field-reader.ts'
export { IncrementalPca, type IncrementalPcaOptions } from './incremental-pca.ts'
export { Lda, type LdaData } from './lda-model.ts'
export { lda, type LdaOptions } from './lda.ts'
export { computeColumnMeans, estimateMean } from './moments.ts'
export type { OutlierOptions, OutlierScores } from './outliers.ts'
export { Pca, type PcaData } from './pca-model.ts'
export { checkPcaOptions, type PcaOptions } from './pca-options.ts'
export { fitPca, pca } from './pca.ts'
export { ppca } from './ppca/fit.ts'
export { Ppca } from './ppca/model.ts'
export { computeObservedMoments } from './ppca/observations.ts'
export { computePrincipalScores, type PrincipalScores } from './principal-scores.ts'
export { computeSpanCoordinates } from './span-coordinates.ts'
export { varimax, type VarimaxOptions, type VarimaxResult } from './varimax.ts'
