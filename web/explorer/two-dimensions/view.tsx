import type { VNode } from 'preact'
import { useMemo, useState } from 'preact/hooks'
import { Button } from '../../shared/button.tsx'
import { createStore } from '../state.ts'
import { View } from '../view.tsx'
import { AnalysisTable } from './analysis-table.tsx'
import { Plane } from './plane.tsx'
import {
  analyzePoints,
  findFreePosition,
  MAX_POINTS,
  MIN_POINTS,
  type Point,
  snapPosition,
  TEN_POINTS,
  type Vector,
} from './points.ts'
import './two-dimensions.css'

/** Module-level state, so that the points persist across view changes. */
const pointsStore = createStore(TEN_POINTS)

const getOtherLabel = (label: Point['label']): Point['label'] => (label === 'A' ? 'B' : 'A')

function updatePoint(id: number, getChanges: (point: Point) => Partial<Point>): void {
  pointsStore.set(
    pointsStore.get().map((point) => (point.id === id ? { ...point, ...getChanges(point) } : point)),
  )
}

const movePoint = (id: number, to: Vector): void => updatePoint(id, () => ({ position: snapPosition(to) }))
const switchClass = (id: number): void => updatePoint(id, ({ label }) => ({ label: getOtherLabel(label) }))

function removePoint(id: number): void {
  if (pointsStore.get().length > MIN_POINTS)
    pointsStore.set(pointsStore.get().filter((point) => point.id !== id))
}

export function TwoDimensionsView(): VNode {
  const points = pointsStore.use()
  const [selectedId, setSelectedId] = useState(1)
  const selected = points.find(({ id }) => id === selectedId) ?? points.at(-1)!
  const analysis = useMemo(() => analyzePoints(points), [points])

  function addPoint(position: Vector): void {
    if (points.length >= MAX_POINTS) return
    const id = points.at(-1)!.id + 1
    pointsStore.set([...points, { id, position: snapPosition(position), label: selected.label }])
    setSelectedId(id)
  }

  return (
    <View
      title="Two dimensions"
      description="PCA finds the direction in which the points spread most, and ignores their classes. LDA finds the one that parts the classes best. Drag a point and watch both move."
    >
      <div class="plane-layout">
        <section class="card">
          <Plane
            points={points}
            analysis={analysis}
            selected={selected.id}
            onSelect={setSelectedId}
            onMove={movePoint}
            onAdd={addPoint}
            onSwitch={switchClass}
            onRemove={removePoint}
          />
        </section>
        <div class="stack">
          <section class="card stack">
            <h2>
              Point {selected.id}{' '}
              <span class="muted">
                · class {selected.label} · ({selected.position.join(', ')})
              </span>
            </h2>
            <div class="row">
              <Button onClick={() => switchClass(selected.id)}>Change class</Button>
              <Button disabled={points.length <= MIN_POINTS} onClick={() => removePoint(selected.id)}>
                Remove
              </Button>
              <Button
                disabled={points.length >= MAX_POINTS}
                onClick={() => addPoint(findFreePosition(points))}
              >
                Add
              </Button>
              <Button onClick={() => pointsStore.set(TEN_POINTS)}>Reset</Button>
            </div>
            <p class="hint" id="plane-help">
              Tab to a point and move it with the arrow keys, finely with Shift. Enter changes its class and
              Delete removes it. A double click on the plane adds one.
            </p>
          </section>
          <section class="card stack">
            <h2>From {points.length} points</h2>
            <AnalysisTable analysis={analysis} />
          </section>
        </div>
      </div>
    </View>
  )
}
