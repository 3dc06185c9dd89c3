import type { VNode } from 'preact'
import { useRef } from 'preact/hooks'
import { Field } from '../../shared/field.tsx'
import { decodeKeystrokes, isCharacterKey, type Keystroke } from '../../shared/reader-keys.ts'

const MODIFIER_KEYS = new Set(['Shift', 'CapsLock'])

/** A card number field that decodes a reader's keys as the kiosk does. Edited or pasted text is left as it is. */
export function CardField({ hint }: { hint: string }): VNode {
  const keystrokes = useRef<Keystroke[]>(undefined)

  function handleKeyDown(event: KeyboardEvent): void {
    const input = event.currentTarget as HTMLInputElement
    if (MODIFIER_KEYS.has(event.key)) return
    if (event.key === 'Enter' && keystrokes.current) input.value = decodeKeystrokes(keystrokes.current)
    if (!isCharacterKey(event) || event.ctrlKey || event.metaKey) keystrokes.current = undefined
    else if (input.value === '') keystrokes.current = [event]
    else keystrokes.current?.push(event)
  }
  return <Field label="Card number" name="card" required hint={hint} onKeyDown={handleKeyDown} />
}
