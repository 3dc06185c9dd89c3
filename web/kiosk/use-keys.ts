import { useLayoutEffect, useRef } from 'preact/hooks'
import { decodeKeystrokes, isCharacterKey } from '../shared/reader-keys.ts'

/**
 * Buffered keys are discarded after this idle time, so that stray keys do not corrupt the next card number.
 */
const BUFFER_TIMEOUT_MS = 2000
/** A card reader's mean interval between keys is well below this, and a person's is well above. */
const MAX_READER_KEY_INTERVAL_MS = 60
const MAX_CARD_LENGTH = 128

/** Calls `onKey` for every key pressed on the page without Ctrl, Meta or Alt. */
export function useKeys(onKey: (event: KeyboardEvent) => void): void {
  const latest = useRef(onKey)
  latest.current = onKey
  useLayoutEffect(() => {
    const listener = (event: KeyboardEvent): void => {
      if (!event.ctrlKey && !event.metaKey && !event.altKey) latest.current(event)
    }
    addEventListener('keydown', listener)
    return () => removeEventListener('keydown', listener)
  }, [])
}

/**
 * Reads a USB card reader, which types the card number and Enter. If `acceptsPin` is true, digits typed at
 * human speed are left to the PIN pad.
 */
export function useCardReader(acceptsPin: boolean, onCard: (card: string) => void): void {
  const buffer = useRef<KeyboardEvent[]>([])
  useKeys((event) => {
    // These keys open Firefox's Quick Find, which takes the rest of the number. A French layout's 4 is one.
    if (event.key === "'" || event.key === '/') event.preventDefault()
    const lastTime = buffer.current.at(-1)?.timeStamp ?? 0
    const keystrokes = event.timeStamp - lastTime > BUFFER_TIMEOUT_MS ? [] : buffer.current
    const isAppended = isCharacterKey(event) && (keystrokes.length > 0 || event.key !== ' ')
    buffer.current = isAppended ? [...keystrokes, event].slice(-MAX_CARD_LENGTH) : keystrokes
    if (event.key !== 'Enter' || keystrokes.length === 0) return
    buffer.current = []
    const text = decodeKeystrokes(keystrokes)
    const isFromReader =
      lastTime - keystrokes[0].timeStamp < MAX_READER_KEY_INTERVAL_MS * (keystrokes.length - 1)
    if (acceptsPin && !isFromReader && /^\d+$/.test(text)) return
    // Otherwise the same Enter would activate the focused button, or submit the PIN.
    event.preventDefault()
    onCard(text)
  })
}
