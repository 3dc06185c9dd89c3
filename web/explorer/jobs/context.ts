/** The Worker's data set and result cache, shared by all jobs. */
import { InputError } from '../../../src/core/index.ts'
import {
  type LabelledFace,
  type MethodName,
  type Model,
  train,
  unpackModel,
} from '../../../src/recognition/index.ts'
import type { ExplorerDataset } from '../state.ts'

export interface Progress {
  readonly text: string
  readonly done?: number
  readonly total?: number
}

let dataset: ExplorerDataset
const cache: Map<string, unknown> = new Map()

export function setDataset(next: ExplorerDataset): void {
  dataset = next
  cache.clear()
}

export const getDataset = (): ExplorerDataset => dataset

/** Posts the running job's progress. The page receives it even while the Worker is busy. */
export function reportProgress(text: string, done?: number, total?: number): void {
  postMessage({ progress: { text, done, total } })
}

/**
 * Returns the cached value of `key`, calling `compute` on a miss. The cache is cleared when the data set
 * changes.
 */
export function getOrCompute<T>(key: string, compute: () => T): T {
  if (!cache.has(key)) cache.set(key, compute())
  return cache.get(key) as T
}

export function requireFaces(): readonly LabelledFace[] {
  if (dataset.faces.length > 0) return dataset.faces
  throw new InputError(
    'This needs pictures, and a model file holds none. Load a folder or a .mat file under Data.',
  )
}

export const getLoadedModel = (): Model | undefined =>
  getOrCompute('file', () => dataset.model && unpackModel(dataset.model))

/**
 * Returns the loaded model, whatever its method, or else one trained on the faces as `facespace train` would.
 */
export function getOrTrainModel(method: MethodName): Model {
  return (
    getLoadedModel() ??
    getOrCompute(`model ${method}`, () => {
      reportProgress(`Training ${method} and setting its thresholds`)
      return train(requireFaces(), { method, cropped: dataset.cropped })
    })
  )
}
