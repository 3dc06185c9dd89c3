/** Forms that show their own busy and error states, inline or in a dialog. */
import type { ComponentChildren, Ref, VNode } from 'preact'
import { useState } from 'preact/hooks'
import { ApiError } from '../shared/api.ts'
import { Button, type ButtonProps } from '../shared/button.tsx'
import { Dialog } from '../shared/dialog.tsx'
import { FieldErrorsContext } from '../shared/field.tsx'
import { ErrorNotice } from '../shared/status.tsx'
import { useAction } from '../shared/use-action.ts'
import { formatIdentifier } from './format.ts'

export const getFormText = (form: FormData, name: string): string => String(form.get(name) ?? '')

/** Returns the masked field `name`. Throws if it differs from the confirmation field `again`. */
export function getConfirmedSecret(form: FormData, name: string): string {
  if (form.get(name) !== form.get('again')) throw new Error('The two entries differ. Type both again.')
  return getFormText(form, name)
}

/** A random value that lasts as long as its form, so that the server recognizes a retry. */
export function IdempotencyKeyInput(): VNode {
  const [key] = useState(() => crypto.getRandomValues(new Uint32Array(4)).join('-'))
  return <input type="hidden" name="idempotencyKey" value={key} />
}

export interface FormProps {
  /** The text of the submit button. */
  readonly action: string
  readonly destructive?: boolean
  /** The message shown after success, until the next edit. */
  readonly successMessage?: string
  readonly onSubmit: (form: FormData) => unknown
  readonly onCancel?: () => void
  readonly onInput?: () => void
  readonly formRef?: Ref<HTMLFormElement>
  readonly children?: ComponentChildren
}

/**
 * Splits the server's validation errors into those of the form's fields, by field name, and one message for
 * the rest. Focuses the first invalid field.
 */
function assignFieldErrors(form: HTMLFormElement, { fields }: ApiError): [Map<string, string>, string] {
  const [fieldErrors, otherErrors] = [new Map<string, string>(), [] as string[]]
  for (const [path, message] of Object.entries(fields)) {
    const name = path.split('.').findLast((part) => !/^\d+$/.test(part)) ?? ''
    const input = form.elements.namedItem(name)
    if (input instanceof HTMLInputElement && input.closest('.field') && input.type !== 'file') {
      input.closest('details')?.setAttribute('open', '')
      if (fieldErrors.size === 0) input.focus()
      fieldErrors.set(name, message)
    } else otherErrors.push(name ? `${formatIdentifier(name)}: ${message}` : message)
  }
  return [fieldErrors, otherErrors.join(' ')]
}

export function Form({
  action,
  destructive,
  successMessage,
  onSubmit,
  onCancel,
  onInput,
  formRef,
  children,
}: FormProps): VNode {
  const { busy, error, run } = useAction()
  const [succeeded, setSucceeded] = useState(false)
  const [errorsByField, setErrorsByField] = useState(new Map<string, string>())

  async function submit(form: HTMLFormElement): Promise<void> {
    setErrorsByField(new Map())
    try {
      await onSubmit(new FormData(form))
    } catch (cause) {
      if (!(cause instanceof ApiError) || Object.keys(cause.fields).length === 0) throw cause
      const [fieldErrors, otherErrors] = assignFieldErrors(form, cause)
      setErrorsByField(fieldErrors)
      throw new Error(otherErrors, { cause })
    }
  }
  return (
    <form
      class="stack"
      ref={formRef}
      onInput={() => {
        setSucceeded(false)
        onInput?.()
      }}
      onSubmit={async (event) => {
        event.preventDefault()
        const form = event.currentTarget
        setSucceeded(await run(() => submit(form)))
      }}
    >
      <FieldErrorsContext.Provider value={errorsByField}>{children}</FieldErrorsContext.Provider>
      <ErrorNotice message={error} />
      <div class="row">
        {/* Cancel comes first, so that it has the focus in a dialog that only asks. */}
        {onCancel && <Button onClick={onCancel}>Cancel</Button>}
        <Button submit kind={destructive ? 'destructive' : 'primary'} busy={busy}>
          {action}
        </Button>
        {successMessage && (
          <span role="status" class="muted">
            {succeeded && successMessage}
          </span>
        )}
      </div>
    </form>
  )
}

export interface DialogButtonProps extends Pick<ButtonProps, 'kind' | 'label'> {
  /** The text of the button that opens the dialog. */
  readonly button: string
  readonly title?: string
  readonly wide?: boolean
}

/** A button that opens a dialog. The dialog's content is mounted anew each time. */
export function DialogButton({
  button,
  kind,
  label,
  title,
  wide,
  children,
}: DialogButtonProps & { children: (close: () => void) => VNode }): VNode {
  const [open, setOpen] = useState(false)
  const close = (): void => setOpen(false)
  return (
    <>
      <Button kind={kind} label={label} onClick={() => setOpen(true)}>
        {button}
      </Button>
      {open && (
        <Dialog title={title ?? label ?? button} wide={wide} onClose={close}>
          {children(close)}
        </Dialog>
      )}
    </>
  )
}

/**
 * A button that opens a form in a dialog, which closes after `onSubmit` succeeds. The dialog keeps the props that it
 * was opened with, so that a poll cannot turn "Lock down" into "End the lockdown" under the user's pointer.
 */
export function FormDialogButton(props: DialogButtonProps & FormProps): VNode {
  const [opened, setOpened] = useState<typeof props>()
  const close = (): void => setOpened(undefined)
  return (
    <>
      <Button
        kind={props.kind ?? (props.destructive ? 'danger' : undefined)}
        label={props.label}
        onClick={() => setOpened(props)}
      >
        {props.button}
      </Button>
      {opened && (
        <Dialog title={opened.title ?? opened.label ?? opened.button} wide={opened.wide} onClose={close}>
          <Form
            action={opened.action}
            destructive={opened.destructive}
            onCancel={close}
            onSubmit={async (form) => {
              await opened.onSubmit(form)
              close()
            }}
          >
            {opened.children}
          </Form>
        </Dialog>
      )}
    </>
  )
}
