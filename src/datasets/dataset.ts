import { escapeControlCharacters, InputError, normalizeLabel, quote } from '../core/index.ts'
import type { Picture, ReadImageOptions } from '../image/index.ts'

/** In pixels of the upright image. */
export interface SampleBox {
  readonly x: number
  readonly y: number
  readonly width: number
  readonly height: number
}

export interface Sample {
  /** The image's path, or `file#row` with a 1-based row. */
  readonly name: string
  readonly label: string
  /** The location of the labeled face, if a list file gives one. `read` then returns only that region. */
  readonly box?: SampleBox
  read(options?: ReadImageOptions): Promise<Picture>
}

export interface SkippedFile {
  readonly path: string
  readonly reason: string
}

export interface Dataset {
  readonly samples: Sample[]
  /** Whether every sample is known to be a cropped face, as in a MATLAB file. */
  readonly cropped: boolean
  readonly passedOver: SkippedFile[]
}

/** The first capture group of `pattern` in `path`, or the whole match if it has no group. */
export function matchPath(path: string, pattern: RegExp): string | undefined {
  // The g and y flags are removed, so that `lastIndex` does not carry over between paths.
  const match = new RegExp(pattern, pattern.flags.replace(/[gy]/g, '')).exec(path)
  return match?.[match.length > 1 ? 1 : 0]
}

/** Normalizes the part of a path that is a label. `location` prefixes the error message. */
export function toLabel(text: string, location: string): string {
  if (text.isWellFormed()) return normalizeLabel(text)
  throw new InputError(
    `${escapeControlCharacters(location)}: the name ${quote(text)} is not UTF-8, so its spelling as a label is unknown. Rename it.`,
  )
}

/** The label that `pattern` captures in `path`. `location` prefixes the error message. */
export function extractLabel(path: string, pattern: RegExp, location: string): string {
  // A pattern is typed in NFC, but macOS stores names in NFD.
  const label = toLabel(matchPath(path.normalize(), pattern) ?? matchPath(path, pattern) ?? '', location)
  if (label) return label
  throw new InputError(
    `${escapeControlCharacters(location)}: the label pattern ${escapeControlCharacters(String(pattern))} finds no label in ${quote(path)}. ` +
      'Its first group must match in every path.',
  )
}
