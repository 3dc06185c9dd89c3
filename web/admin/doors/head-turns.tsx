import type { VNode } from 'preact'
import { useState } from 'preact/hooks'
import type { Door, ErrorRates } from '../../../src/access-control/index.ts'
import { Checkbox } from '../../shared/field.tsx'
import { Notice } from '../../shared/status.tsx'
import { EditForm } from '../edit-form.tsx'
import { Card } from '../layout.tsx'
import { useSession } from '../session.ts'
import { useQuery } from '../use-query.ts'
import type { DoorProps } from './door-props.ts'
import { listModes, usesFace } from './mode-names.ts'

type HeadTurns = Door['headTurns']

/** The figures here and in `NoTurnsNotice` are from docs/benchmarks. */
const OPTIONS: Record<HeadTurns, { label: string; hint: string }> = {
  0: { label: 'No turns', hint: 'Under a second. For busy entrances.' },
  1: { label: 'One turn', hint: 'Recommended. About 2 seconds, and stops a still picture on any surface.' },
  3: { label: 'Three turns', hint: 'About 6 seconds. Also stops most recorded videos.' },
}

function NoTurnsNotice(): VNode {
  return (
    <Notice tone="warning">
      With no turns, only the passive check tells a face from a picture. In a test with four webcam users, the
      door admitted 95 of 96 live attempts and 0 of 240 with a printed photo. Screens and masks were not
      measured: a photo on a phone, with its owner’s card, may open this door.
    </Notice>
  )
}

function HeadTurnFields({ initial, isInstalled }: { initial: HeadTurns; isInstalled: boolean }): VNode {
  const [headTurns, setHeadTurns] = useState(initial)
  const choices: HeadTurns[] = isInstalled || initial === 0 ? [0, 1, 3] : [1, 3]
  return (
    <>
      <fieldset class="stack tight">
        <legend>When the passive check sees a live face, ask for</legend>
        {choices.map((value) => (
          <Checkbox
            key={value}
            radio
            name="headTurns"
            value={String(value)}
            {...OPTIONS[value]}
            checked={headTurns === value}
            onChecked={() => setHeadTurns(value)}
          />
        ))}
      </fieldset>
      {headTurns === 0 && <NoTurnsNotice />}
      <p class="hint">In poor light or in doubt, the door asks for more turns.</p>
    </>
  )
}

function HeadTurnCard({ door, path }: DoorProps): VNode {
  const { can } = useSession()
  const rates = useQuery<ErrorRates>(`${path}/error-rates`, { expensive: true })
  const isInstalled = rates.data?.passiveLiveness ?? true
  const isEditable = can('doors:write')
  return (
    <Card title="Head turns" description={isEditable ? undefined : `${OPTIONS[door.headTurns].label}.`}>
      {!isInstalled && (
        <Notice tone="info">
          This choice has no effect until passive liveness is installed: the door asks for three turns. On the
          server, run <code>facespace models install</code>.
        </Notice>
      )}
      {isEditable ? (
        <EditForm
          action="Save the head turns"
          path={path}
          record={door}
          getFields={({ headTurns }) => ({ headTurns })}
          readForm={(form) => ({ headTurns: Number(form.get('headTurns')) })}
        >
          {({ headTurns }) => <HeadTurnFields initial={headTurns} isInstalled={isInstalled} />}
        </EditForm>
      ) : (
        door.headTurns === 0 && <NoTurnsNotice />
      )}
    </Card>
  )
}

/** Renders nothing for a door that never checks a face. */
export function HeadTurnSettings(props: DoorProps): VNode | null {
  const modes = listModes(props.door)
  if (!modes.some(usesFace)) return null
  if (props.door.mode === 'face-only')
    return <Card title="Head turns" description="A face-only door always asks for three turns." />
  return <HeadTurnCard {...props} />
}
