import type { ComponentChildren, VNode } from 'preact'
import type { Tone } from '../shared/status.tsx'

const ICON_PATHS = {
  face: 'M5 15V9a4 4 0 0 1 4-4h6M33 5h6a4 4 0 0 1 4 4v6M43 33v6a4 4 0 0 1-4 4h-6M15 43H9a4 4 0 0 1-4-4v-6M18 18v3M30 18v3M17 30c4 4 10 4 14 0',
  card: 'M8 11h32a4 4 0 0 1 4 4v18a4 4 0 0 1-4 4H8a4 4 0 0 1-4-4V15a4 4 0 0 1 4-4zM11 30h10M31 21a5 5 0 0 1 0 6M35.5 18a10 10 0 0 1 0 12',
  open: 'M11 22h26v20H11zM16 22v-9a8 8 0 0 1 15.5-2.8M24 30v4',
  locked: 'M11 22h26v20H11zM16 22v-7a8 8 0 0 1 16 0v7M24 30v4',
  clock: 'M24 5a19 19 0 1 0 0 38 19 19 0 0 0 0-38zM24 14v10l7 5',
  warning: 'M24 6 4 41h40zM24 19v10M24 35v.1',
}

interface SignProps {
  readonly tone: Tone
  readonly icon: keyof typeof ICON_PATHS
  readonly title: string
  readonly button?: VNode
  readonly children?: ComponentChildren
}

/** A full-screen message, legible at a distance. Its icon and text convey the meaning without color. A screen reader announces it, unless it is the idle screen (`info`). */
export function Sign({ tone, icon, title, button, children }: SignProps): VNode {
  return (
    <section class={`sign ${tone}`}>
      <svg viewBox="0 0 48 48" aria-hidden="true">
        <path d={ICON_PATHS[icon]} />
      </svg>
      {/* The key remounts the alert, which is what makes a screen reader announce it. */}
      <div key={title} class="sign-text" role={tone === 'info' ? undefined : 'alert'}>
        <h1>{title}</h1>
        {children}
      </div>
      {button}
    </section>
  )
}
