import type { VNode } from 'preact'

/** Shows headline values, each under its name. */
export function Statistics({ values }: { values: Record<string, string> }): VNode {
  return (
    <dl class="headline">
      {Object.entries(values).map(([name, value]) => (
        <div key={name}>
          <dt class="hint">{name}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  )
}
