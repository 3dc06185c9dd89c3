import type { ComponentChildren, VNode } from 'preact'

interface ViewProps {
  readonly title: string
  /** One or two sentences on what the view shows. */
  readonly description: ComponentChildren
  readonly children?: ComponentChildren
}

export function View({ title, description, children }: ViewProps): VNode {
  return (
    <>
      <div class="stack tight">
        <h1>{title}</h1>
        <p class="muted about">{description}</p>
      </div>
      {children}
    </>
  )
}
