import { z } from 'zod'

/** Printable ASCII with single spaces: the fast path, which needs no Unicode normalization. */
const NORMALIZED_ASCII = /^(?:[!-~]| (?=[!-~]))*$/
const isNormalizedAscii = (text: string): boolean =>
  text.length < 256 && text[0] !== ' ' && NORMALIZED_ASCII.test(text)

/** Normalizes to NFC and collapses whitespace. Searches and comparisons rely on this form. */
export function normalizeText(text: string): string {
  return isNormalizedAscii(text) ? text : text.normalize('NFC').replace(/\s+/g, ' ').trim()
}

/** The usual spellings in ASCII of letters that Unicode does not decompose. */
const LETTER_SPELLINGS: Readonly<Record<string, string>> = {
  ø: 'o',
  ł: 'l',
  đ: 'd',
  ð: 'd',
  ħ: 'h',
  ı: 'i',
  æ: 'ae',
  œ: 'oe',
  ß: 'ss',
  þ: 'th',
}

/** Lowercases `text`, removes its diacritics and apostrophes, and turns its hyphens into spaces. */
export function toSearchText(text: string): string {
  const unquoted = text
    .replace(/['`´‘’ʻʼ′]/g, '')
    .replace(/\p{Pd}/gu, ' ')
    .toLowerCase()
  if (isNormalizedAscii(unquoted)) return unquoted
  const decomposed = unquoted
    .normalize('NFKD')
    .toLowerCase()
    .replace(/[\u0300-\u036f]/g, '')
  return normalizeText(decomposed.replace(/[øłđðħıæœßþ]/g, (letter) => LETTER_SPELLINGS[letter]))
}

export function createTextSchema(maxLength: number): z.ZodString {
  return z
    .string()
    .overwrite(normalizeText)
    .min(1, 'Must not be empty.')
    .max(maxLength, `Must be at most ${maxLength} characters long.`)
    .refine((text) => !/[\p{Cc}\u202a-\u202e\u2066-\u2069]/u.test(text), 'Must not hold control characters.')
}

export const idSchema = z.string().min(1).max(64)
export const nameSchema = createTextSchema(200)
export const dateSchema = z.iso.date('Must be a date written as YYYY-MM-DD.')
