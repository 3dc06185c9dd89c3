import type { VNode } from 'preact'
import { useRef, useState } from 'preact/hooks'
import { getDigit } from '../shared/reader-keys.ts'
import { playTone } from './sound.ts'
import { useKeys } from './use-keys.ts'

const MAX_PIN_LENGTH = 12

export function PinPad({ onPin }: { onPin: (pin: string) => void }): VNode {
  const pin = useRef('')
  const typing = useRef(false)
  const [length, setLength] = useState(0)

  function setPin(digits: string): void {
    pin.current = digits.slice(0, MAX_PIN_LENGTH)
    setLength(pin.current.length)
  }
  const deleteDigit = (): void => setPin(pin.current.slice(0, -1))
  const submitPin = (): unknown => pin.current && onPin(pin.current)

  useKeys((event) => {
    const { key } = event
    const digit = getDigit(event)
    if (digit) setPin(pin.current + digit)
    // `useCardReader` handled this Enter, so the digits before it were a card number.
    else if (key === 'Enter' && event.defaultPrevented) setPin('')
    else if (key === 'Backspace') deleteDigit()
    else if (key === 'Enter' && typing.current) {
      event.preventDefault()
      submitPin()
    }
    // After Tab, Enter belongs to the focused button.
    typing.current = key !== 'Tab' && key !== 'Enter'
  })

  const renderDigitButton = (text: string): VNode => (
    <button key={text} type="button" class="button" onClick={() => setPin(pin.current + text)}>
      {text}
    </button>
  )
  return (
    // Every key has the same tone, so that the PIN cannot be overheard.
    <div class="pad" onPointerDown={() => playTone('key')} role="group" aria-label="PIN pad">
      <output>
        <span aria-hidden="true">{'●'.repeat(length)}</span>
        <span class="visually-hidden">{length === 1 ? '1 digit' : `${length} digits`} entered</span>
      </output>
      {[...'123456789'].map(renderDigitButton)}
      <button type="button" class="button word" onClick={deleteDigit}>
        Delete
      </button>
      {renderDigitButton('0')}
      <button type="button" class="button primary word" disabled={length === 0} onClick={submitPin}>
        Enter
      </button>
    </div>
  )
}
