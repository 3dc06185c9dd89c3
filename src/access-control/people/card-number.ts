/** The canonical form of a card number, as readers and spreadsheets write it. */

/** Removes white space, spreadsheet text escapes and magnetic stripe sentinels. */
const unwrapCard = (input: string): string =>
  input
    .normalize('NFKC')
    .toUpperCase()
    .replace(/\s/g, '')
    .replace(/^="(.*)"$|^'(.*)$|^[;%](.*)\?$/, '$1$2$3')

/** The form that formats 1 and 2 hashed, in which a colon or hyphen after a facility code is dropped. */
export function normalizeLegacyCard(input: string): string | undefined {
  if (/^[1-9]\d{0,63}$/.test(input)) return input
  const text = unwrapCard(input)
    .replace(/^(\d+)\.0{1,2}$/, '$1')
    .replace(/^[1-9]\d{0,2}(,\d{3})+$/, (grouped) => grouped.replaceAll(',', ''))
    .replace(/^0X|[-:]/g, '')
  // A remaining comma separates the facility code from the number, as printed on Wiegand cards.
  if (!/^[0-9A-Z]{1,64}(,\d{1,10})?$/.test(text) || /^\d,\d+E/.test(text)) return undefined
  return text.replace(/(^|,)0+(?=[^,])/g, '$1')
}

/**
 * Returns undefined if `input` is not a card number. A facility code and a number become `12,345`, without padding.
 * Decimal and hexadecimal are not converted, because digits alone do not identify the base.
 */
export function normalizeCard(input: string): string | undefined {
  if (/^[1-9]\d{0,63}$/.test(input)) return input
  // Track 2 of a magnetic stripe has the number, then "=" and the expiry date. Track 1 may precede it.
  const track = /^(?:%[^?]*\?)?\s*;?(\d+)=\d*\??$/.exec(input.trim())
  if (track) return normalizeLegacyCard(track[1])
  const [, facility, delimiter, number] = /^(\d{1,10})([-:/])(\d{1,10})$/.exec(unwrapCard(input)) ?? []
  // Equal halves around a hyphen are one number, grouped for reading.
  if (!facility || (delimiter === '-' && facility.length === number.length)) return normalizeLegacyCard(input)
  return `${Number(facility)},${Number(number)}`
}
