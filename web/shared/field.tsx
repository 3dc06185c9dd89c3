/** Labeled inputs. Give one a `name` and read it from its form, or control it with `value` and `onValue`. */
import { type ComponentChildren, createContext, type VNode } from 'preact'
import { useContext, useId } from 'preact/hooks'

interface LabeledProps {
  readonly label: string
  readonly hint?: ComponentChildren
  readonly name?: string
  readonly required?: boolean
}

/** The validation errors of a form's last submission, by `Field` name. */
export const FieldErrorsContext = createContext<ReadonlyMap<string | undefined, string>>(new Map())

function FieldLayout({
  id,
  label,
  hint,
  error,
  children,
}: LabeledProps & { id: string; error?: string; children: VNode }): VNode {
  return (
    <div class="field">
      <label for={id}>{label}</label>
      {children}
      {error && (
        <p class="problem" id={`${id}-problem`} role="alert">
          {error}
        </p>
      )}
      {hint && (
        <p class="hint" id={`${id}-hint`}>
          {hint}
        </p>
      )}
    </div>
  )
}

interface FieldProps extends LabeledProps {
  readonly type?:
    'text' | 'password' | 'search' | 'number' | 'date' | 'time' | 'datetime-local' | 'url' | 'email'
  readonly value?: string
  readonly defaultValue?: string
  readonly onValue?: (value: string) => void
  readonly onKeyDown?: (event: KeyboardEvent) => void
  readonly placeholder?: string
  readonly autocomplete?: string
  readonly inputMode?: 'numeric' | 'email'
  readonly readOnly?: boolean
  readonly min?: number | string
  readonly max?: number | string
  readonly step?: 'any'
  readonly minLength?: number
}

export function Field({ label, hint, onValue, type = 'text', ...input }: FieldProps): VNode {
  const id = useId()
  const error = useContext(FieldErrorsContext).get(input.name)
  return (
    <FieldLayout id={id} label={label} hint={hint} error={error}>
      <input
        id={id}
        type={type as 'text'}
        autocomplete="off"
        aria-invalid={error ? true : undefined}
        aria-describedby={error ? `${id}-problem` : hint ? `${id}-hint` : undefined}
        onInput={(event) => onValue?.(event.currentTarget.value)}
        {...input}
      />
    </FieldLayout>
  )
}

export function TextArea({
  label,
  hint,
  ...input
}: LabeledProps & { defaultValue?: string; rows?: number }): VNode {
  const id = useId()
  return (
    <FieldLayout id={id} label={label} hint={hint}>
      <textarea id={id} spellcheck={false} aria-describedby={hint ? `${id}-hint` : undefined} {...input} />
    </FieldLayout>
  )
}

interface SelectProps<T extends string> extends LabeledProps {
  /** The value and text of each option. */
  readonly options: readonly (readonly [T, string])[]
  readonly value: T
  readonly onValue: (value: T) => void
}

export function Select<T extends string>({
  label,
  hint,
  options,
  onValue,
  ...select
}: SelectProps<T>): VNode {
  const id = useId()
  return (
    <FieldLayout id={id} label={label} hint={hint}>
      <select
        id={id}
        aria-describedby={hint ? `${id}-hint` : undefined}
        // `change` fires after `input`, by when a rerender of the form could have restored the old value.
        onInput={(event) => onValue(event.currentTarget.value as T)}
        {...select}
      >
        {options.map(([value, text]) => (
          <option key={value} value={value}>
            {text}
          </option>
        ))}
      </select>
    </FieldLayout>
  )
}

interface FileFieldProps extends LabeledProps {
  readonly accept?: string
  readonly multiple?: boolean
  readonly onFiles: (files: File[]) => void
}

export function FileField({ label, hint, onFiles, ...input }: FileFieldProps): VNode {
  const id = useId()
  return (
    <FieldLayout id={id} label={label} hint={hint}>
      <input
        id={id}
        type="file"
        aria-describedby={hint ? `${id}-hint` : undefined}
        // Clear the value, or selecting the same file again after correcting it would fire no change event.
        onClick={(event) => (event.currentTarget.value = '')}
        onChange={(event) => onFiles([...(event.currentTarget.files ?? [])])}
        {...input}
      />
    </FieldLayout>
  )
}

interface CheckboxProps extends LabeledProps {
  readonly radio?: boolean
  readonly value?: string
  readonly checked?: boolean
  readonly defaultChecked?: boolean
  readonly onChecked?: (checked: boolean) => void
}

export function Checkbox({ label, hint, radio, onChecked, ...input }: CheckboxProps): VNode {
  return (
    <label class="check">
      <input
        type={(radio ? 'radio' : 'checkbox') as 'checkbox'}
        onChange={(event) => onChecked?.(event.currentTarget.checked)}
        {...input}
      />
      <span>
        {label}
        {hint && <span class="hint">{hint}</span>}
      </span>
    </label>
  )
}
