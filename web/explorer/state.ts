/**
 * The loaded data set. The page owns it, and sends it to the Worker when the Worker's copy is missing or
 * stale.
 */
import { useEffect, useState } from 'preact/hooks'
import type { SkippedFile } from '../../src/datasets/index.ts'
import type { LabelledFace, MethodName } from '../../src/recognition/index.ts'
import { checkDatasetSize } from './limits.ts'

export interface ExplorerDataset {
  /** Changes whenever the data set does. */
  readonly id: string
  readonly name: string
  /** Empty when a model was loaded, since a model file contains no images. */
  readonly faces: readonly LabelledFace[]
  /** False when the faces were found in photographs and aligned. */
  readonly cropped: boolean
  readonly passedOver: readonly SkippedFile[]
  /** The bytes of a model file that was loaded instead of images. */
  readonly model?: Uint8Array
  readonly modelMethod?: MethodName
  /** Whether some faces came from the webcam, and so exist nowhere else. */
  readonly hasCaptures?: boolean
}

export interface Store<T> {
  get(): T
  set(value: T): void
  /** A hook that rerenders the component when the value changes. */
  use(): T
}

export function createStore<T>(value: T): Store<T> {
  const listeners = new Set<() => void>()
  return {
    get: () => value,
    set(next) {
      value = next
      listeners.forEach((listener) => listener())
    },
    use() {
      const [, rerender] = useState({ value })
      const renderedValue = value
      useEffect(() => {
        const listener = (): void => rerender({ value })
        listeners.add(listener)
        if (value !== renderedValue) listener()
        return () => void listeners.delete(listener)
      }, [])
      return value
    },
  }
}

export const datasetStore: Store<ExplorerDataset> = createStore({
  id: '',
  name: '',
  faces: [],
  cropped: true,
  passedOver: [],
} as ExplorerDataset)

export const useDataset = (): ExplorerDataset => datasetStore.use()

type Source = Pick<ExplorerDataset, 'name' | 'cropped'> &
  Partial<Pick<ExplorerDataset, 'passedOver' | 'hasCaptures'>>

/** Replaces the data set. Throws, leaving it unchanged, if `faces` exceeds the size limits. */
export function replaceFaces(
  faces: readonly LabelledFace[],
  { name, cropped, passedOver = [], hasCaptures }: Source,
): void {
  checkDatasetSize(
    faces.length,
    faces.reduce((sum, { picture }) => sum + picture.data.length, 0),
  )
  datasetStore.set({ id: crypto.randomUUID(), name, faces, cropped, passedOver, hasCaptures })
}

/** Adds to the loaded faces. A loaded model has none, so it is replaced. */
export function addFaces(faces: readonly LabelledFace[], source: Partial<Source> = {}): void {
  const current = datasetStore.get()
  replaceFaces([...current.faces, ...faces], { ...current, ...source })
}
