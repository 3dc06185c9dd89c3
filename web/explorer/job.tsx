/** Runs a Worker job from a view, with progress and cancellation. */
import type { VNode } from 'preact'
import { useLayoutEffect, useRef, useState } from 'preact/hooks'
import { getErrorMessage } from '../shared/api.ts'
import { Button } from '../shared/button.tsx'
import { ErrorNotice } from '../shared/status.tsx'
import { callWorker, type WorkerTask } from './client.ts'
import type { Progress } from './jobs/context.ts'
import { useDataset } from './state.ts'

export interface Job<T = unknown> {
  /** The last result, which is kept while the next one is computed. */
  readonly result?: T
  /** Defined while the job runs. */
  readonly progress?: Progress
  readonly error?: string
  readonly canceled?: boolean
  cancel(): void
  retry(): void
}

/**
 * How long an obsolete job may keep running. Canceling it terminates the Worker, which discards its cached
 * models.
 */
const CANCEL_DELAY_MS = 700

/** Runs `task` on mount, and again when the data set or `inputs` change. */
export function useJob<T>(
  task: WorkerTask<T>,
  inputs: readonly unknown[] = [],
  text: string = 'Working',
): Job<T> {
  const { id } = useDataset()
  const [state, setState] = useState<Omit<Job<T>, 'cancel' | 'retry'>>({ progress: { text } })
  const [attempt, setAttempt] = useState(0)
  const controllerRef = useRef<AbortController>(undefined)

  useLayoutEffect(() => {
    const controller = (controllerRef.current = new AbortController())
    let [isCurrent, started] = [true, false]
    const updateState = (next: typeof state): unknown => isCurrent && setState(next)
    const onProgress = (progress: Progress): unknown =>
      isCurrent && setState(({ result }) => ({ result, progress }))
    onProgress({ text })
    const runIfCurrent: WorkerTask<T | undefined> = async (jobs) => {
      started = isCurrent
      return started ? task(jobs) : undefined
    }
    callWorker(runIfCurrent, { signal: controller.signal, onProgress }).then(
      (result) => updateState({ result }),
      (error) =>
        updateState(controller.signal.aborted ? { canceled: true } : { error: getErrorMessage(error) }),
    )
    return () => {
      isCurrent = false
      if (started) setTimeout(() => controller.abort(), CANCEL_DELAY_MS)
    }
  }, [id, attempt, ...inputs])

  return { ...state, cancel: () => controllerRef.current?.abort(), retry: () => setAttempt(attempt + 1) }
}

export function ProgressBar({ progress, cancel }: { progress: Progress; cancel: () => void }): VNode {
  const { text, done, total } = progress
  return (
    <div class="working row">
      <span role="status">{text}…</span>
      {total ? <progress aria-label={text} value={done} max={total} /> : <progress aria-label={text} />}
      <Button onClick={cancel}>Cancel</Button>
    </div>
  )
}

/** Shows a job's progress and Cancel button, or why it stopped. Renders nothing after success. */
export function JobStatus({ job }: { job: Job }): VNode | null {
  if (job.progress) return <ProgressBar progress={job.progress} cancel={job.cancel} />
  if (!job.canceled) return <ErrorNotice message={job.error} />
  return (
    <div class="notice neutral row spread">
      <span role="status">Cancelled. What was loaded is still here.</span>
      <Button onClick={job.retry}>Start again</Button>
    </div>
  )
}
