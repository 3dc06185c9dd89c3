/** A grid of tiles that are selected with the mouse or the keyboard. */
import type { ComponentChildren, VNode } from 'preact'
import { useLayoutEffect, useRef, useState } from 'preact/hooks'
import { Button } from '../shared/button.tsx'
import { EmptyState, ErrorNotice, Loading } from '../shared/status.tsx'
import type { List } from './client.ts'

export interface Selection<Item> {
  /** The selected items or, if there are none, the one that the keyboard has reached. */
  readonly targets: Item[]
  readonly ids: ReadonlySet<number>
  setIds(ids: Iterable<number>): void
  setCursor(index: number | undefined): void
}

export function useSelection<Item extends { id: number }>({ items = [] }: List<Item>): Selection<Item> {
  const [ids, setIds] = useState<ReadonlySet<number>>(new Set())
  const [cursor, setCursor] = useState<number>()
  const selected = items.filter(({ id }) => ids.has(id))
  return {
    targets: selected.length > 0 || cursor === undefined ? selected : items.slice(cursor, cursor + 1),
    ids,
    setIds: (next) => setIds(new Set(next)),
    setCursor,
  }
}

interface ListStatusProps {
  readonly list: List<unknown>
  readonly empty: string
}

export function ListStatus({ list: { items, error, loadMore }, empty }: ListStatusProps): VNode {
  if (error) return <ErrorNotice message={error} />
  if (!items) return <Loading />
  if (items.length === 0) return <EmptyState title={empty} />
  return <div>{loadMore && <Button onClick={loadMore}>Show more</Button>}</div>
}

interface GridProps<Item> extends ListStatusProps {
  readonly list: List<Item>
  readonly selection: Selection<Item>
  getLabel(item: Item): string
  /** `checkboxId` lets a label select the tile. */
  renderTile(item: Item, checkboxId: string): ComponentChildren
  onOpen(item: Item): void
}

export function Grid<Item extends { id: number }>(props: GridProps<Item>): VNode {
  const { list, selection, empty, getLabel, renderTile, onOpen } = props
  const { items = [] } = list
  const grid = useRef<HTMLUListElement>(null)
  const anchorIndex = useRef(0)
  const [activeIndex, setActiveIndex] = useState<number>()
  const tabStop = Math.min(activeIndex ?? 0, items.length - 1)
  const focusTile = (index: number): void => grid.current?.querySelectorAll('input')[index]?.focus()
  // A decision may remove or reorder the tile that had the focus.
  useLayoutEffect(() => {
    const { activeElement, body } = document
    if (activeIndex !== undefined && (activeElement === body || grid.current?.contains(activeElement)))
      focusTile(tabStop)
  }, [items.map(({ id }) => id).join()])

  function toggle(index: number, isRange: boolean): void {
    const [first, last] = [index, isRange ? anchorIndex.current : index].toSorted((a, b) => a - b)
    const changed = items.slice(first, last + 1).map(({ id }) => id)
    const { ids } = selection
    selection.setIds(
      ids.has(items[index].id) ? [...ids].filter((id) => !changed.includes(id)) : [...ids, ...changed],
    )
    anchorIndex.current = index
  }

  function onKeyDown(event: KeyboardEvent, index: number): void {
    const columnCount = getComputedStyle(grid.current!).gridTemplateColumns.split(' ').length
    const steps: Record<string, number> = {
      ArrowLeft: -1,
      ArrowRight: 1,
      ArrowUp: -columnCount,
      ArrowDown: columnCount,
      Home: -Infinity,
      End: Infinity,
    }
    if (event.key in steps) focusTile(Math.max(0, Math.min(items.length - 1, index + steps[event.key])))
    else if (event.key === 'Enter') onOpen(items[index])
    else if (event.key === 'Escape') selection.setIds([])
    else if (event.key === 'a' && (event.ctrlKey || event.metaKey))
      selection.setIds(items.map(({ id }) => id))
    else return
    event.preventDefault()
  }

  return (
    <>
      <ul class="tiles" ref={grid}>
        {items.map((item, index) => (
          <li key={item.id}>
            <input
              id={`tile-${item.id}`}
              type="checkbox"
              aria-label={getLabel(item)}
              checked={selection.ids.has(item.id)}
              tabIndex={index === tabStop ? 0 : -1}
              onFocus={({ currentTarget }) => {
                setActiveIndex(index)
                selection.setCursor(currentTarget.matches(':focus-visible') ? index : undefined)
              }}
              onClick={(event) => toggle(index, event.shiftKey)}
              onKeyDown={(event) => onKeyDown(event, index)}
            />
            {renderTile(item, `tile-${item.id}`)}
          </li>
        ))}
      </ul>
      <ListStatus list={list} empty={empty} />
      {items.length > 0 && (
        <p class="hint">
          Tab enters the grid and the arrow keys move in it. Space selects, Shift-click selects a range,
          Ctrl+A selects all, and Enter opens.
        </p>
      )}
    </>
  )
}
