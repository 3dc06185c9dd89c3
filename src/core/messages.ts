import { InputError } from './errors.ts'

/**
 * Escapes control and bidirectional characters and lone surrogates, so that user text cannot control a terminal. The escapes are
 * valid in JSON strings.
 */
export function escapeControlCharacters(text: string): string {
  return text.replace(
    /[\p{Cc}\p{Cs}\u202a-\u202e\u2066-\u2069]/gu,
    (control) => `\\u${control.charCodeAt(0).toString(16).padStart(4, '0')}`,
  )
}

export function quote(text: string): string {
  return `"${escapeControlCharacters(text.length > 1000 ? `${text.slice(0, 1000)}…` : text)}"`
}

/**
 * A file that cannot be read. `reason` is a separate field, so that a list reader can report it with a line
 * number.
 */
export class UnreadableError extends InputError {
  readonly reason: string

  constructor(path: string | undefined, reason: string) {
    super(
      `Cannot read ${path === undefined ? 'the picture' : quote(path)} (${escapeControlCharacters(reason)}).`,
    )
    this.reason = escapeControlCharacters(reason)
  }
}
