import { type ComponentChildren, Fragment, type VNode } from 'preact'
import { useLayoutEffect, useRef, useState } from 'preact/hooks'
import { Button } from '../shared/button.tsx'
import { Field } from '../shared/field.tsx'
import { Notice } from '../shared/status.tsx'
import { type Fields, getChangedFields, type RecordStore, saveEdits, type Versioned } from './edits.ts'
import { DialogButton, type DialogButtonProps, Form, type FormProps, getFormText } from './forms.tsx'
import { callAdminApi } from './session.ts'
import { queryClient } from './use-query.ts'

interface EditFormProps<R> extends Pick<FormProps, 'action' | 'onCancel'> {
  /** The API path at which `record` is read and patched. */
  readonly path: string
  readonly record: R
  /** The values of `record` that this form edits, under the names that `readForm` returns. */
  readonly getFields: (record: R) => Fields
  readonly readForm: (form: FormData) => Fields
  readonly onSaved?: () => unknown
  readonly onEditingChange?: (isEditing: boolean) => void
  /** Renders the inputs. They are mounted anew whenever `base` has other values. */
  readonly children: (base: R) => ComponentChildren
}

/** A form that follows `record` until the user edits it, and then sends only the edited fields. */
export function EditForm<R extends Versioned>(props: EditFormProps<R>): VNode {
  const { path, record, getFields, readForm, onSaved, onEditingChange, children } = props
  const formRef = useRef<HTMLFormElement>(null)
  // Refs, because a rerender between an input's `input` and `change` events would reset a controlled input.
  const isEditing = useRef(false)
  const base = useRef(record)
  const initialValues = useRef<Fields>({})
  const [resetCount, setResetCount] = useState(0)
  if (!isEditing.current) base.current = record
  const [baseKey, recordKey] = [base.current, record].map((value) => JSON.stringify(getFields(value)))
  const inputsKey = `${resetCount} ${baseKey}`
  const [discardCount, setDiscardCount] = useState(0)
  const [isSaving, setSaving] = useState(false)
  useLayoutEffect(() => void (initialValues.current = readForm(new FormData(formRef.current!))), [inputsKey])

  function setEditing(value: boolean): void {
    isEditing.current = value
    onEditingChange?.(value)
  }
  function resetInputs(): void {
    setEditing(false)
    setResetCount(resetCount + 1)
  }
  function discardEdits(): void {
    resetInputs()
    setDiscardCount(discardCount + 1)
  }
  async function save(form: FormData): Promise<void> {
    const store: RecordStore<R> = {
      load: () => callAdminApi<R>('GET', path),
      save: (change) => callAdminApi('PATCH', path, change),
      getFields,
    }
    setSaving(true)
    try {
      await saveEdits(store, base.current, getChangedFields(initialValues.current, readForm(form)))
    } finally {
      await queryClient.invalidateQueries()
      setSaving(false)
    }
    resetInputs()
    await onSaved?.()
  }
  return (
    <Form
      // Remounting clears the error of a refused save.
      key={discardCount}
      formRef={formRef}
      action={props.action}
      successMessage={props.onCancel ? undefined : 'Saved.'}
      onInput={() => setEditing(true)}
      onCancel={props.onCancel}
      onSubmit={save}
    >
      <Fragment key={inputsKey}>{children(base.current)}</Fragment>
      {baseKey !== recordKey && !isSaving && (
        <Notice tone="warning">
          <div class="row spread">
            <span>This was changed elsewhere while you were editing. Saving keeps those changes.</span>
            <Button onClick={discardEdits}>Discard my edits</Button>
          </div>
        </Notice>
      )}
    </Form>
  )
}

/** A button that opens a dialog to change the `name` of `record`. */
export function RenameButton({
  path,
  record,
  ...buttonProps
}: Pick<DialogButtonProps, 'kind' | 'label'> & {
  path: string
  record: Versioned & { name: string }
}): VNode {
  return (
    <DialogButton button="Rename" {...buttonProps}>
      {(close) => (
        <EditForm
          action="Rename"
          path={path}
          record={record}
          getFields={({ name }) => ({ name })}
          readForm={(form) => ({ name: getFormText(form, 'name') })}
          onCancel={close}
          onSaved={close}
        >
          {({ name }) => <Field label="Name" name="name" defaultValue={name} required />}
        </EditForm>
      )}
    </DialogButton>
  )
}
