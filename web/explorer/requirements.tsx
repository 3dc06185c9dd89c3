/** Notices in place of a view that a loaded model file cannot support. */
import type { VNode } from 'preact'
import { Notice } from '../shared/status.tsx'
import { useDataset } from './state.ts'

function MissingInputNotice({ reason }: { reason: string }): VNode {
  return (
    <Notice>
      {reason} Load a folder or a .mat file under <a href="#/data">Data</a>.
    </Notice>
  )
}

export function RequireImages({ children }: { children: VNode }): VNode {
  const { faces } = useDataset()
  return faces.length > 0 ? (
    children
  ) : (
    <MissingInputNotice reason="This needs pictures, and a model file holds none." />
  )
}

export function RequireEigenfaces({ children }: { children: VNode }): VNode {
  const { modelMethod } = useDataset()
  return modelMethod === 'neural' ? (
    <MissingInputNotice reason="A neural model has no eigenfaces to show." />
  ) : (
    children
  )
}
