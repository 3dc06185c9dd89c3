/**
 * File names that are not UTF-8, such as Latin-1 names from an old archive. As in Python's `surrogateescape`,
 * each of their non-ASCII bytes is held in a string as a lone surrogate from U+DC80 to U+DCFF.
 */
import { isUtf8 } from 'node:buffer'

const ESCAPE_OFFSET = 0xdc00
const ESCAPED_BYTE = /([\udc80-\udcff])/u

export function decodePath(bytes: Buffer): string {
  if (isUtf8(bytes)) return bytes.toString()
  return String.fromCharCode(...Array.from(bytes, (byte) => (byte < 0x80 ? byte : ESCAPE_OFFSET + byte)))
}

/** The inverse of `decodePath`, in a form that `node:fs` accepts. */
export function encodePath(path: string): string | Buffer {
  if (!ESCAPED_BYTE.test(path)) return path
  const encodePart = (part: string, index: number): Buffer =>
    index % 2 === 1 ? Buffer.of(part.charCodeAt(0) - ESCAPE_OFFSET) : Buffer.from(part)
  return Buffer.concat(path.split(ESCAPED_BYTE).map(encodePart))
}

/** Percent-encodes the bytes of one path segment for a URL. */
export function encodeUrlSegment(segment: string): string {
  return segment.isWellFormed()
    ? encodeURIComponent(segment)
    : Buffer.from(encodePath(segment)).toString('hex').replaceAll(/../g, '%$&')
}
