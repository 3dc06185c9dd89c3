import type { ComponentChildren, VNode } from 'preact'

export interface Link {
  readonly href: string
  readonly text: string
  readonly current?: boolean
}

interface HeaderProps {
  /** The URL that the product name links to. Without it, the name is plain text. */
  readonly home?: string
  /** The URL of the app's top directory. */
  readonly root?: string
  readonly links?: readonly Link[]
  /** Shown at the end of the header. */
  readonly children?: ComponentChildren
}

export function Navigation(props: { label: string; class?: string; links: readonly Link[] }): VNode {
  return (
    <nav aria-label={props.label} class={props.class}>
      {props.links.map(({ href, text, current }) => (
        <a key={href} href={href} aria-current={current ? 'page' : undefined}>
          {text}
        </a>
      ))}
    </nav>
  )
}

export function Header({ root = '/', home, links = [], children }: HeaderProps): VNode {
  return (
    <header class="masthead">
      <div>
        {links.length > 0 && (
          // A link to #main would change the route.
          <button type="button" class="button skip" onClick={() => document.querySelector('main')?.focus()}>
            Skip to content
          </button>
        )}
        <a class="brand" href={home}>
          <img src={`${root}shared/icon.svg`} alt="" width={28} height={28} />
          facespace
        </a>
        {links.length > 0 && <Navigation label="Sections" links={links} />}
        {children && <div class="row">{children}</div>}
      </div>
    </header>
  )
}
