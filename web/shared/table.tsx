import type { ComponentChildren, VNode } from 'preact'

interface TableProps<T> {
  /** The table's accessible name. */
  readonly label: string
  readonly rows: readonly T[]
  readonly rowKey: (row: T) => string | number
  /** The cell renderer of each column, by heading. */
  readonly columns: Record<string, (row: T) => ComponentChildren>
  readonly actions?: (row: T) => ComponentChildren
  readonly empty?: VNode
}

export function Table<T>({ label, rows, rowKey, columns, actions, empty }: TableProps<T>): VNode {
  if (rows.length === 0 && empty) return empty
  const cells = Object.entries(columns)
  return (
    // A wide table scrolls horizontally, and must be focusable to be scrolled by keyboard.
    <div class="table" role="group" aria-label={label} tabIndex={0}>
      <table>
        <thead>
          <tr>
            {cells.map(([heading]) => (
              <th key={heading} scope="col">
                {heading}
              </th>
            ))}
            {actions && (
              <th scope="col">
                <span class="visually-hidden">Actions</span>
              </th>
            )}
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr key={rowKey(row)}>
              {cells.map(([heading, renderCell]) => (
                <td key={heading} data-heading={heading}>
                  {renderCell(row)}
                </td>
              ))}
              {actions && <td class="actions">{actions(row)}</td>}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  )
}
