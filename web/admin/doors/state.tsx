import type { VNode } from 'preact'
import type { Board, Door } from '../../../src/access-control/index.ts'
import { Badge, Notice } from '../../shared/status.tsx'
import { formatTime } from '../format.ts'
import { useSession } from '../session.ts'
import { useQuery } from '../use-query.ts'
import { listModes, usesFace } from './mode-names.ts'

const FAILURE_LABELS = { unlock: 'Last unlock failed', relock: 'Relocking failed', test: 'Lock test failed' }

export function DoorState({ door }: { door: Door }): VNode | null {
  const { lockdown } = useSession()
  const board = useQuery<Board>('/api/board').data
  const failure = door.lockFailure && <Badge tone="bad">{FAILURE_LABELS[door.lockFailure.of]}</Badge>
  if (lockdown || door.lockdown)
    return (
      <>
        <Badge tone="bad">In lockdown</Badge> {failure}
      </>
    )
  if (failure) return failure
  if (door.failedCameras > 0) return <Badge tone="bad">Camera failed</Badge>
  if (!board) return null
  const { controllerOffline, readerCount } = board.doors.find(({ id }) => id === door.id) ?? {}
  if (controllerOffline) return <Badge tone="bad">Controller offline</Badge>
  // The door itself has the current state of its lock and cameras. Their alarms follow it with a delay.
  const alarm = board.alarms.find(
    ({ doorId, kind, clearedAt }) =>
      doorId === door.id && clearedAt === null && kind !== 'lock-fault' && kind !== 'camera-fault',
  )
  if (alarm) return <Badge tone="bad">{alarm.title}</Badge>
  if (door.rules === 0) return <Badge tone="warning">Needs a rule</Badge>
  // A reader has no camera, so it refuses enrolled people in a face mode.
  if (door.kiosks === 0 && listModes(door).some(usesFace))
    return <Badge tone="warning">Needs a kiosk{readerCount ? ' or a card mode' : ''}</Badge>
  if (door.kiosks === 0 && !readerCount) return <Badge tone="warning">Needs a kiosk or reader</Badge>
  return <Badge tone="good">In service</Badge>
}

/** Shows the door's last lock failure, if any. With `linked`, it starts with a link to the door. */
export function LockFailure({ door, linked }: { door: Door; linked?: boolean }): VNode | null {
  const { timeZone } = useSession()
  if (!door.lockFailure) return null
  const { of, at, detail } = door.lockFailure
  return (
    <Notice tone="bad">
      {linked && (
        <>
          <a href={`#/doors/${door.id}`}>{door.name}</a>:{' '}
        </>
      )}
      {FAILURE_LABELS[of]} on {formatTime(at, timeZone)}. {detail}
    </Notice>
  )
}

export function CameraFailure({ door }: { door: Door }): VNode | null {
  if (door.failedCameras === 0) return null
  return (
    <Notice tone="bad">
      <a href={`#/doors/${door.id}`}>{door.name}</a>: A kiosk’s camera is not working, so people with an
      enrolled face cannot use that kiosk.
    </Notice>
  )
}
