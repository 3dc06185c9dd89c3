/** Options and output shared by the commands that detect faces in photos. */
import { Option } from 'commander'
import { quote } from '../core/index.ts'
import type { SkippedFile } from '../datasets/index.ts'
import type { Box, Quality } from '../face/index.ts'
import type { FindPicturesOptions } from '../platform/node/index.ts'
import type { PhotoReport } from '../workflows/index.ts'
import {
  EXIT_CODE,
  formatCount,
  type OutputOptions,
  printNote,
  printResult,
  printSkippedFiles,
} from './output.ts'
import { withProgress } from './progress.ts'
import { isOutputClosed } from './standard-streams.ts'

const MAX_LISTED_LINES = 10

export const createDescriptorOption = (): Option =>
  new Option(
    '--descriptor <network>',
    'neural: mbf, mfn, dlib or an ArcFace-style ONNX file (default: the best installed)',
  )

export const createDetectorOption = (): Option =>
  new Option('--detector <name>', 'the network that finds faces (default: yunet if installed)').choices([
    'yunet',
    'blazeface',
  ])

export const createSearchOption = (): Option =>
  new Option(
    '--search <reach>',
    'medium skips tiny and sideways faces, and near all but large ones (default: all; for a video, medium)',
  ).choices(['near', 'medium', 'all'])

/** Expands the directories in `paths`, and reports the files in them that are not images. */
export async function listPhotoFiles(
  paths: readonly string[],
  options?: FindPicturesOptions,
): Promise<string[]> {
  const { findPictures } = await import('../platform/node/index.ts')
  const skipped: SkippedFile[] = []
  const files = await findPictures(paths, { ...options, onSkipped: (file) => skipped.push(file) })
  printSkippedFiles(skipped)
  for (const file of skipped) options?.onSkipped?.(file)
  return files
}

export const formatBox = ({ x, y, width, height }: Box): string => `${width}×${height} at (${x}, ${y})`

export const formatQualityAdvice = (quality?: Quality): string =>
  quality?.problems.map(({ advice }) => ` ${advice}`).join('') ?? ''

export function printTruncatedList(title: string, lines: readonly string[]): void {
  if (lines.length === 0) return
  printNote(title)
  for (const line of lines.slice(0, MAX_LISTED_LINES)) printNote(`  ${line}`)
  if (lines.length > MAX_LISTED_LINES)
    printNote(`  and ${lines.length - MAX_LISTED_LINES} more, which --json lists`)
}

export function printUnreadableFiles(unreadable: PhotoReport['unreadable']): void {
  for (const { error } of unreadable) printNote(`error: ${error}`)
  if (unreadable.length > 0) process.exitCode = EXIT_CODE.invalidInput
}

/**
 * Reports the photos that did not yield exactly one face. `consequence` completes "No face found in 3
 * pictures, …".
 */
export function printPhotoReport(photos: PhotoReport, consequence: string = 'left out'): void {
  const { noFace, severalFaces, unreadable, leftOut, looksCropped } = photos
  printUnreadableFiles(unreadable)
  const reasons = { agrees: 'agrees with their other pictures', main: 'is the main one' }
  printTruncatedList(
    `Several faces in ${formatCount(severalFaces.length, 'picture')}:`,
    severalFaces.map(
      ({ file, faces, box, by }) => `${file}: of ${faces}, took ${formatBox(box)}, which ${reasons[by]}`,
    ),
  )
  printTruncatedList(`No face found in ${formatCount(noFace.length, 'picture')}, ${consequence}:`, noFace)
  if (looksCropped)
    printNote(
      'These pictures look like cropped faces. If each already is one face, add --cropped, which changes the results.',
    )
  printTruncatedList(
    `No usable picture is left of ${formatCount(leftOut.length, 'person', 'people')}, so the model does not know:`,
    leftOut,
  )
}

export const printSimilarLabels = (pairs: readonly (readonly string[])[]): void =>
  printTruncatedList(
    'These two labels look like one person. If they are, keep one; if not, check for a misplaced picture:',
    pairs.map((pair) => pair.map(quote).join(' and ')),
  )

/** Reports a file that cannot be read, and sets the exit status. */
export function printFileError(flags: OutputOptions, file: string, { message }: Error): void {
  process.exitCode = EXIT_CODE.invalidInput
  if (!flags.json) printNote(`error: ${message}`)
  printResult(flags, { file, error: message }, [])
}

type FileResult<Face> = { faces: Face[]; error?: undefined } | { error: Error; faces?: undefined }

interface FileResultOptions<Face> extends OutputOptions {
  readonly title: string
  /** Whether producing a result also writes a file, so that all are needed even if standard output closes. */
  readonly writesFiles?: boolean
  formatFace(face: Face): string
}

/** Prints one line per face, or one line per file under --json, as `results` arrive. */
export async function printFileResults<Face>(
  files: readonly string[],
  results: AsyncIterable<FileResult<Face>>,
  { title, writesFiles, formatFace, ...flags }: FileResultOptions<Face>,
): Promise<void> {
  const printAll = async (onProgress: (completedCount: number) => void): Promise<void> => {
    let completedCount = 0
    for await (const result of results) {
      if (isOutputClosed() && !writesFiles) return
      const file = files[completedCount]
      if (result.error) printFileError(flags, file, result.error)
      else {
        const lines = result.faces.length === 0 ? ['no face found.'] : result.faces.map(formatFace)
        printResult(
          flags,
          { file, ...result },
          lines.map((line) => `${file}: ${line}`),
        )
      }
      onProgress(++completedCount)
    }
  }
  // On a terminal the results themselves show the progress.
  await (process.stdout.isTTY ? printAll(() => {}) : withProgress(title, files.length, printAll))
}
