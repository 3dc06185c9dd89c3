/** Components for notices, badges, and empty, loading and error states. */
import type { ComponentChildren, VNode } from 'preact'
import { Button } from './button.tsx'

export type Tone = 'info' | 'good' | 'warning' | 'bad' | 'neutral'

interface ToneProps {
  readonly tone?: Tone
  readonly children: ComponentChildren
}

export function Notice({ tone = 'info', children }: ToneProps): VNode {
  return (
    <div class={`notice ${tone}`} role={tone === 'bad' ? 'alert' : 'status'}>
      {children}
    </div>
  )
}

export function Badge({ tone = 'neutral', children }: ToneProps): VNode {
  return <span class={`badge ${tone}`}>{children}</span>
}

export function EmptyState({ title, children }: { title: string; children?: ComponentChildren }): VNode {
  return (
    <div class="empty">
      <strong>{title}</strong>
      {children && <div>{children}</div>}
    </div>
  )
}

export function Loading({ children = 'Loading…' }: { children?: ComponentChildren }): VNode {
  return (
    <p class="loading" role="status">
      {children}
    </p>
  )
}

/** Renders nothing if `message` is empty. */
export function ErrorNotice({ message, retry }: { message?: string; retry?: () => unknown }): VNode | null {
  if (!message) return null
  return (
    <Notice tone="bad">
      <div class="row spread">
        <span>{message}</span>
        {retry && <Button onClick={retry}>Try again</Button>}
      </div>
    </Notice>
  )
}
