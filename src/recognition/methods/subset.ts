/** Fits a method to many subsets of one data set, for cross-validation and evaluation. */
import { type Dense, selectRows } from '../../linalg/index.ts'
import type { EdgeReader, Method, SubsetFitter } from './method.ts'

/** A subset of a data set's vectors, by index, with a label for each. */
export interface Subset {
  readonly readEdges: EdgeReader
  readonly fitSubset: SubsetFitter
  readonly indices: readonly number[]
  readonly labels: readonly string[]
}

/**
 * Uses the method's own subset fitter, or else its `fit` and `project`. Setup is deferred until the first
 * fit.
 */
export function createSubsetFitter(method: Method, vectors: Dense<Uint8Array>): SubsetFitter {
  let specialized: SubsetFitter | undefined
  return (trainingIndices, labels, settings) => {
    specialized ??= method.createSubsetFitter?.(vectors)
    if (specialized) return specialized(trainingIndices, labels, settings)
    const fitted = method.fit({ vectors: selectRows(vectors, trainingIndices), labels }, settings)
    return (indices) => method.project(fitted, selectRows(vectors, indices))
  }
}
