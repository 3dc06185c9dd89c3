import type { VNode } from 'preact'
import { Field } from './field.tsx'

/** The inputs `pin` and `again`. */
export function PinFields({
  required,
  hint = '6 to 12 digits, with no repeats or runs such as 123456.',
}: {
  required?: boolean
  hint?: string
}): VNode {
  const input = { type: 'password', inputMode: 'numeric', autocomplete: 'new-password', required } as const
  return (
    <>
      <Field label="PIN" name="pin" hint={hint} {...input} />
      <Field label="Type it again" name="again" {...input} />
    </>
  )
}
