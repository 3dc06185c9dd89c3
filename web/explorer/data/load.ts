/**
 * Loading and saving tasks, which continue across view changes. The loaded data set changes only when a load
 * succeeds.
 */
import { InputError } from '../../../src/core/index.ts'
import type { MethodName } from '../../../src/recognition/index.ts'
import { getErrorMessage } from '../../shared/api.ts'
import { downloadFile, toFileName } from '../../shared/download.ts'
import { callWorker, type WorkerCallOptions } from '../client.ts'
import type { Progress } from '../jobs/context.ts'
import { classifyImages, type ImageKind } from '../photos/image-kind.ts'
import { loadPhotographs } from '../photos/load-photos.ts'
import { createStore, datasetStore, type Store } from '../state.ts'
import { listDirectory } from './directory.ts'
import type { PickedFile } from './pick.ts'

interface Task {
  readonly progress?: Progress
  readonly error?: string
  readonly controller?: AbortController
}

export const taskStore: Store<Task> = createStore({})
export const labelPatternStore: Store<string> = createStore('')
export const imageKindStore: Store<ImageKind | 'automatic'> = createStore('automatic')
/** The files of the last directory that the user picked, which a change of settings loads again. */
export const directoryStore: Store<readonly PickedFile[] | undefined> = createStore(undefined)

/** Runs `work` with the page's progress bar, canceling any running task. */
export async function runTask(
  text: string,
  work: (options: Required<WorkerCallOptions>) => Promise<void>,
): Promise<void> {
  taskStore.get().controller?.abort()
  const controller = new AbortController()
  const { signal } = controller
  const updateTask = (next: Task): unknown => taskStore.get().controller === controller && taskStore.set(next)
  taskStore.set({ controller, progress: { text } })
  try {
    await work({ signal, onProgress: (progress) => updateTask({ controller, progress }) })
    updateTask({})
  } catch (error) {
    updateTask(signal.aborted ? {} : { error: getErrorMessage(error) })
  }
}

/** Runs a task that replaces the data set, unless the user chooses to keep their webcam captures. */
async function runLoadTask(...task: Parameters<typeof runTask>): Promise<void> {
  if (!datasetStore.get().hasCaptures || confirm('This discards the pictures from the webcam. Continue?'))
    await runTask(...task)
}

export const loadSample = (): Promise<void> =>
  runLoadTask('Drawing the sample', async (options) => {
    await callWorker(async (jobs) => datasetStore.set(await jobs.generateSample()), options)
    directoryStore.set(undefined)
  })

function parseLabelPattern(): RegExp | undefined {
  const pattern = labelPatternStore.get()
  try {
    return pattern ? new RegExp(pattern) : undefined
  } catch {
    throw new InputError(
      `The label pattern "${pattern}" is not a regular expression. Correct it, or clear it.`,
    )
  }
}

async function loadDirectory(
  picked: readonly PickedFile[],
  options: Required<WorkerCallOptions>,
): Promise<void> {
  directoryStore.set(picked)
  const listing = await listDirectory(picked, parseLabelPattern())
  const selectedKind = imageKindStore.get()
  const files = listing.samples.map(({ file }) => file)
  if (selectedKind === 'automatic') options.onProgress({ text: 'Finding faces in a few pictures' })
  const kind = selectedKind === 'automatic' ? await classifyImages(files, options.signal) : selectedKind
  if (kind === 'photographs') return loadPhotographs(listing, options)
  await callWorker(async (jobs) => datasetStore.set(await jobs.readCroppedFaces(listing)), options)
}

export const loadFiles = (
  pick: (signal: AbortSignal) => readonly PickedFile[] | Promise<readonly PickedFile[]>,
): Promise<void> =>
  runLoadTask('Reading', async (options) => {
    const picked = await pick(options.signal)
    const singleFile = picked.length === 1 && !picked[0].path.includes('/') && picked[0].file
    if (!singleFile) return loadDirectory(picked, options)
    await callWorker(async (jobs) => datasetStore.set(await jobs.readFile(singleFile)), options)
    directoryStore.set(undefined)
  })

/** Loads the last directory again with the current settings, if there is one. */
export function reloadDirectory(): void {
  const picked = directoryStore.get()
  if (picked) void loadFiles(() => picked)
}

export const saveModel = (method: MethodName, components?: number): Promise<void> =>
  runTask('Training the model', async (options) => {
    const bytes = await callWorker((jobs) => jobs.createModelFile(method, components), options)
    const name = toFileName(datasetStore.get().name.replace(/\.mat$/i, ''))
    downloadFile(`${name}-${method}.model`, bytes, 'application/octet-stream')
  })
