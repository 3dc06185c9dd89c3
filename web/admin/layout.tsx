/** Layout components shared by the administration pages. */
import { type ComponentChildren, createContext, type VNode } from 'preact'
import { useContext, useEffect, useId, useLayoutEffect, useRef } from 'preact/hooks'
import { Button } from '../shared/button.tsx'
import type { Link } from '../shared/header.tsx'
import { ErrorNotice, Loading } from '../shared/status.tsx'
import { useAction } from '../shared/use-action.ts'
import type { Query } from './use-query.ts'

interface SectionProps {
  readonly title: string
  readonly description?: ComponentChildren
  readonly actions?: ComponentChildren
  readonly children?: ComponentChildren
}

export function Page({ title, description, actions, back, children }: SectionProps & { back?: Link }): VNode {
  const heading = useRef<HTMLHeadingElement>(null)
  useEffect(() => void (document.title = `${title} · facespace`), [title])
  // A route change loads no document, so move the focus to the new heading for keyboard and screen reader
  // users.
  useLayoutEffect(() => {
    heading.current?.focus({ preventScroll: true })
    scrollTo(0, 0)
  }, [])
  return (
    <>
      <div class="row spread bottom">
        <div class="stack tight">
          {back && (
            <p>
              <a href={back.href}>
                <span aria-hidden="true">← </span>
                {back.text}
              </a>
            </p>
          )}
          <h1 ref={heading} tabIndex={-1}>
            {title}
          </h1>
          {description && <p class="muted">{description}</p>}
        </div>
        {actions && <div class="row">{actions}</div>}
      </div>
      {children}
    </>
  )
}

const CardHeadingContext = createContext<'h2' | 'h3'>('h2')

/** Groups of cards by their titles, after a row of buttons that move the focus to each group. */
export function CardGroups({ groups }: { groups: Record<string, ComponentChildren> }): VNode {
  const id = useId()
  const entries = Object.entries(groups)
  function focusGroup(index: number): void {
    const heading = document.getElementById(`${id}-${index}`)!
    heading.focus()
    heading.scrollIntoView()
  }
  return (
    <CardHeadingContext.Provider value="h3">
      {/* A link to a fragment would change the route. */}
      <div class="submenu" role="group" aria-label="On this page">
        {entries.map(([title], index) => (
          <button key={title} type="button" onClick={() => focusGroup(index)}>
            {title}
          </button>
        ))}
      </div>
      {entries.map(([title, cards], index) => (
        <div key={title} class="card-group stack">
          <h2 id={`${id}-${index}`} tabIndex={-1}>
            {title}
          </h2>
          {cards}
        </div>
      ))}
    </CardHeadingContext.Provider>
  )
}

export function Card({ title, description, actions, children }: SectionProps): VNode {
  const id = useId()
  const Heading = useContext(CardHeadingContext)
  return (
    <section class="card stack" aria-labelledby={id}>
      <div class="stack tight">
        <div class="row spread">
          <Heading id={id} class="card-title">
            {title}
          </Heading>
          {actions && <div class="row">{actions}</div>}
        </div>
        {description && <p class="muted">{description}</p>}
      </div>
      {children}
    </section>
  )
}

export function QueryResult<T>({
  query,
  children,
}: {
  query: Query<T>
  children: (data: T) => ComponentChildren
}): VNode {
  if (query.error) return <ErrorNotice message={query.error} retry={query.reload} />
  return query.data === undefined ? <Loading /> : <>{children(query.data)}</>
}

export function LoadMoreButton({ load }: { load?: () => Promise<unknown> }): VNode | null {
  const { busy, error, run } = useAction()
  if (!load) return null
  return (
    <>
      <ErrorNotice message={error} />
      <div>
        <Button busy={busy} onClick={() => run(load)}>
          Show more
        </Button>
      </div>
    </>
  )
}
