import type { ComponentChildren, VNode } from 'preact'
import { useId, useLayoutEffect, useRef } from 'preact/hooks'

interface DialogProps {
  readonly title: string
  readonly wide?: boolean
  readonly onClose: () => void
  readonly children: ComponentChildren
}

/** If a dialog's action removed the button that opened it, focuses its `section`, or else the page. */
function restoreLostFocus(section: HTMLElement): void {
  if (document.activeElement !== document.body) return
  const target = section.isConnected ? section : document.querySelector('main')
  target?.setAttribute('tabindex', '-1')
  target?.focus({ preventScroll: true })
}

/** A modal dialog, open while it is mounted. The browser traps the focus, and closes it on Escape. */
export function Dialog({ title, wide, onClose, children }: DialogProps): VNode {
  const id = useId()
  const dialog = useRef<HTMLDialogElement>(null)
  useLayoutEffect(() => {
    const element = dialog.current
    const section = element?.closest<HTMLElement>('section, main')
    element?.showModal()
    return () => {
      // `close()`, unlike removal from the DOM, restores the previous focus.
      element?.close()
      setTimeout(() => section && restoreLostFocus(section))
    }
  }, [])
  return (
    <dialog ref={dialog} class={wide ? 'wide' : undefined} aria-labelledby={id} onClose={onClose}>
      <div class="stack">
        <h2 id={id}>{title}</h2>
        {children}
      </div>
    </dialog>
  )
}
