import type { ComponentChildren, VNode } from 'preact'
import { useState } from 'preact/hooks'
import { Button } from '../shared/button.tsx'
import { Field } from '../shared/field.tsx'
import { ErrorNotice } from '../shared/status.tsx'
import { useAction } from '../shared/use-action.ts'

/** Shows a secret that the server does not store, and so cannot show again. */
export function OneTimeSecret({
  label,
  value,
  children,
}: {
  label: string
  value: string
  children: ComponentChildren
}): VNode {
  const { error, run } = useAction()
  const [copiedValue, setCopiedValue] = useState<string>()
  async function copyValue(): Promise<void> {
    await navigator.clipboard.writeText(value)
    setCopiedValue(value)
  }
  return (
    <div class="stack tight">
      <div class="row bottom">
        <Field label={label} value={value} readOnly />
        <Button onClick={() => run(copyValue)}>{copiedValue === value ? 'Copied' : 'Copy'}</Button>
      </div>
      <p class="hint" role="status">
        {children} It is shown only now.
      </p>
      <ErrorNotice message={error && 'The browser refused to copy. Select the text and copy it yourself.'} />
    </div>
  )
}

export function OneTimeLink({
  label,
  url,
  children,
}: {
  label: string
  url: string
  children: ComponentChildren
}): VNode {
  return (
    <OneTimeSecret label={label} value={url}>
      {children}
      {!url.startsWith('https:') &&
        ' Other devices need the server to use HTTPS: this link works only on this computer.'}
    </OneTimeSecret>
  )
}
