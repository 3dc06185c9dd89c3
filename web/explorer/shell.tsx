import type { VNode } from 'preact'
import { useEffect, useLayoutEffect, useState } from 'preact/hooks'
import { Button } from '../shared/button.tsx'
import { Header } from '../shared/header.tsx'
import { useRoute } from '../shared/route.ts'
import { loadFiles, loadSample, taskStore } from './data/load.ts'
import { captureDroppedFiles } from './data/pick.ts'
import { ProgressBar } from './job.tsx'
import { useDataset } from './state.ts'
import { VIEWS } from './views.ts'

/**
 * Loads files dropped anywhere on the page, unless a view handled the drop. Returns whether files are being
 * dragged over the page.
 */
function useFileDrop(): boolean {
  const [isDragging, setIsDragging] = useState(false)
  useLayoutEffect(() => {
    function handleDrag(event: DragEvent): void {
      const shouldHandle = !event.defaultPrevented && Boolean(event.dataTransfer?.types.includes('Files'))
      setIsDragging(shouldHandle && event.type === 'dragover')
      if (!shouldHandle) return
      event.preventDefault()
      if (event.type === 'drop') void loadFiles(captureDroppedFiles(event.dataTransfer!))
    }
    for (const type of ['dragover', 'dragleave', 'drop'] as const) addEventListener(type, handleDrag)
  }, [])
  return isDragging
}

/** Has the browser ask before a reload or navigation discards webcam captures. */
function useUnloadWarning(): void {
  const { hasCaptures } = useDataset()
  useLayoutEffect(() => {
    const requestConfirmation = (event: Event): void => event.preventDefault()
    if (hasCaptures) addEventListener('beforeunload', requestConfirmation)
    return () => removeEventListener('beforeunload', requestConfirmation)
  }, [hasCaptures])
}

function TaskStatus(): VNode | null {
  const { progress, error, controller } = taskStore.use()
  if (!progress && !error) return null
  return (
    <div class="task">
      {progress ? (
        <ProgressBar progress={progress} cancel={() => controller?.abort()} />
      ) : (
        <div class="notice bad row spread">
          <p role="alert">{error}</p>
          <Button onClick={() => taskStore.set({})}>Dismiss</Button>
        </div>
      )}
    </div>
  )
}

/** `entryUrl` is absent on a static site, which has no entry system. */
export function Shell({ entryUrl }: { readonly entryUrl?: string }): VNode {
  const [path] = useRoute()
  const { id } = useDataset()
  const isDragging = useFileDrop()
  useUnloadWarning()
  const view = VIEWS.find((candidate) => candidate.path === path) ?? VIEWS[0]
  const links = VIEWS.map((candidate) => ({
    href: `#/${candidate.path}`,
    text: candidate.text,
    current: candidate === view,
  }))
  useEffect(() => void (document.title = `${view.text} · facespace`), [view])
  useEffect(() => void taskStore.set({ ...taskStore.get(), error: undefined }), [view])
  return (
    <div class={isDragging ? 'dropping' : undefined}>
      <Header root="./" home="#/" links={links}>
        {entryUrl && (
          <a class="button quiet" href={entryUrl}>
            Entry system
          </a>
        )}
      </Header>
      <main class="page" tabIndex={-1}>
        {id ? <view.View key={`${view.path} ${id}`} /> : <NoDataset />}
        <TaskStatus />
      </main>
    </div>
  )
}

function NoDataset(): VNode | null {
  if (taskStore.use().progress) return null
  return (
    <div class="row">
      <Button onClick={loadSample}>Load the drawn sample</Button>
    </div>
  )
}
