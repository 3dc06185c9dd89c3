const NORMALIZED_ASCII = /^[!-~]+( [!-~]+)*$/

/**
 * Normalizes `label` to NFC with single spaces and no invisible characters. Every label passes through this on
 * its way into a data set or a model, so that two spellings that look identical are one person or class.
 */
export function normalizeLabel(label: string): string {
  if (label.length < 256 && NORMALIZED_ASCII.test(label)) return label
  return label
    .replace(/[\u00ad\u200b\u200e\u200f\u2060\ufeff]/g, '')
    .normalize()
    .replace(/\s+/g, ' ')
    .trim()
}
