/** Collects dropped or selected files with their relative paths. */
import pMap from 'p-map'
import { HIDDEN_NAME } from '../../../src/datasets/index.ts'
import { formatNumber, MAX_IMAGES, TooLargeError } from '../limits.ts'

export interface PickedFile {
  /** Relative to the parent of the dropped item, with forward slashes. */
  readonly path: string
  /** Undefined for an empty or hidden directory, and for a file that the browser cannot open. */
  readonly file?: File
}

/** Allows for a hidden file and an annotation beside every image. */
const MAX_FILES = 3 * MAX_IMAGES
/** The browser completes all pending requests in one task, so unbounded concurrency would block the page. */
const CONCURRENCY = { concurrency: 4 }

export const toPickedFiles = (files: Iterable<File>): PickedFile[] =>
  Array.from(files, (file) => ({ path: file.webkitRelativePath || file.name, file }))

async function readDirectoryEntries(directory: FileSystemDirectoryEntry): Promise<FileSystemEntry[]> {
  const reader = directory.createReader()
  const entries: FileSystemEntry[] = []
  for (;;) {
    const batch = await new Promise<FileSystemEntry[]>((resolve, reject) =>
      reader.readEntries(resolve, reject),
    )
    if (batch.length === 0) return entries
    entries.push(...batch)
  }
}

/**
 * Returns a function that lists the dropped files. Call this during the drop event: afterwards the browser
 * clears the items.
 */
export function captureDroppedFiles(transfer: DataTransfer): (signal: AbortSignal) => Promise<PickedFile[]> {
  const roots = [...transfer.items].flatMap((item) => item.webkitGetAsEntry() ?? [])
  const files = toPickedFiles(transfer.files)
  if (!roots.some((root) => root.isDirectory)) return async () => files

  return async (signal) => {
    let entryCount = 0
    async function visit(entry: FileSystemEntry): Promise<PickedFile[]> {
      signal.throwIfAborted()
      if (++entryCount > MAX_FILES)
        throw new TooLargeError(
          `This folder has more than the browser's limit of ${formatNumber(MAX_FILES)} files`,
        )
      const path = entry.fullPath.slice(1)
      if (entry.isFile) {
        return new Promise((resolve) =>
          (entry as FileSystemFileEntry).file(
            (file) => resolve([{ path, file }]),
            () => resolve([{ path }]),
          ),
        )
      }
      const skipped = HIDDEN_NAME.test(entry.name) && !roots.includes(entry)
      const children = skipped ? [] : await readDirectoryEntries(entry as FileSystemDirectoryEntry)
      return children.length === 0
        ? [{ path: `${path}/` }]
        : (await pMap(children, visit, CONCURRENCY)).flat()
    }
    return (await pMap(roots, visit, CONCURRENCY)).flat()
  }
}
