/**
 * Decodes the keys of a USB card reader. A reader sends key positions, usually those of a US keyboard, and the
 * operating system translates them with its own layout.
 */

export type Keystroke = Pick<KeyboardEvent, 'key' | 'code' | 'shiftKey'>

/** The characters of a US keyboard's keys, without and with Shift. */
const US_CHARACTERS: Record<string, string> = {
  Minus: '-_',
  Equal: '=+',
  Semicolon: ';:',
  Comma: ',<',
  Period: '.>',
  Slash: '/?',
  ...Object.fromEntries([...')!@#$%^&*('].map((symbol, digit) => [`Digit${digit}`, `${digit}${symbol}`])),
}

const getUsCharacter = ({ key, code, shiftKey }: Keystroke): string =>
  /^Key([A-Z])$/.exec(code)?.[1] ?? US_CHARACTERS[code]?.[Number(shiftKey)] ?? key

/** Whether the key types a character. A dead key does on a US keyboard. */
export const isCharacterKey = ({ key }: Keystroke): boolean => key.length === 1 || key === 'Dead'

/** Returns the key's digit under any layout, or undefined if it has none. */
export const getDigit = (keystroke: Keystroke): string | undefined =>
  [keystroke.key, getUsCharacter(keystroke)].find((character) => /^\d$/.test(character))

/** Uses key positions only if the layout has changed a character, since some readers are set to the layout. */
export function decodeKeystrokes(keystrokes: readonly Keystroke[]): string {
  const isTranslated = keystrokes.some(
    (keystroke) => !/^[ -~]$/.test(keystroke.key) || (getDigit(keystroke) ?? keystroke.key) !== keystroke.key,
  )
  return keystrokes.map((keystroke) => (isTranslated ? getUsCharacter(keystroke) : keystroke.key)).join('')
}
