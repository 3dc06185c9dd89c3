import type { ComponentChildren, VNode } from 'preact'

export interface ButtonProps {
  /** `danger` opens a confirmation of a destructive action, and `destructive` performs the action. */
  readonly kind?: 'primary' | 'danger' | 'destructive' | 'quiet'
  readonly large?: boolean
  readonly submit?: boolean
  readonly busy?: boolean
  readonly disabled?: boolean
  /** A fuller name for screen readers, where the text alone is ambiguous. */
  readonly label?: string
  readonly onClick?: () => unknown
  readonly children: ComponentChildren
}

/** A busy button ignores clicks but is not disabled, because a disabled button loses the keyboard focus. */
export function Button({
  kind,
  large,
  submit,
  busy,
  disabled,
  label,
  onClick,
  children,
}: ButtonProps): VNode {
  return (
    <button
      type={submit ? 'submit' : 'button'}
      class={['button', kind, large && 'large'].filter(Boolean).join(' ')}
      aria-busy={busy}
      aria-label={label}
      disabled={disabled}
      onClick={() => busy || onClick?.()}
    >
      {children}
    </button>
  )
}
