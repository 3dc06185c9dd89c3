/** Buttons that also have a key. */
import type { ComponentChildren, VNode } from 'preact'
import { useLayoutEffect } from 'preact/hooks'
import { Button, type ButtonProps } from '../shared/button.tsx'
import { ErrorNotice } from '../shared/status.tsx'
import { useAction } from '../shared/use-action.ts'

export interface Command {
  readonly label: string
  /** A lowercase letter. It works alone, and `z` also with Ctrl or Command. */
  readonly key?: string
  readonly kind?: ButtonProps['kind']
  readonly disabled?: boolean
  run(): unknown
}

const isTyping = ({ target }: KeyboardEvent): boolean =>
  target instanceof HTMLInputElement && target.type !== 'checkbox'

interface CommandBarProps {
  readonly commands: readonly (Command | false)[]
  readonly children?: ComponentChildren
}

export function CommandBar({ commands, children }: CommandBarProps): VNode {
  const action = useAction()
  const available = commands.filter((command) => command !== false)
  useLayoutEffect(() => {
    function onKeyDown(event: KeyboardEvent): void {
      const key = event.key.toLowerCase()
      const hasModifier = event.altKey || event.shiftKey || ((event.ctrlKey || event.metaKey) && key !== 'z')
      if (hasModifier || event.repeat || isTyping(event) || document.querySelector('dialog[open]')) return
      const command = available.find((item) => item.key === key && !item.disabled)
      if (!command) return
      event.preventDefault()
      void action.run(command.run)
    }
    addEventListener('keydown', onKeyDown)
    return () => removeEventListener('keydown', onKeyDown)
  })
  return (
    <div class="commands stack tight">
      <div class="row">
        {available.map(({ label, key, kind, disabled, run }) => (
          <Button key={key ?? label} kind={kind} disabled={disabled} onClick={() => action.run(run)}>
            {label}
            {key && <kbd aria-hidden="true">{key.toUpperCase()}</kbd>}
          </Button>
        ))}
        {children}
      </div>
      <ErrorNotice message={action.error} />
    </div>
  )
}
