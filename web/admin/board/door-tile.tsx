import type { VNode } from 'preact'
import type { Alarm, BoardDoor, RemoteUnlock } from '../../../src/access-control/index.ts'
import { Badge, type Tone } from '../../shared/status.tsx'
import { FormDialogButton } from '../forms.tsx'
import { useSession } from '../session.ts'
import { sendChange } from '../use-query.ts'

const POSITION_BADGES: Record<NonNullable<BoardDoor['position']>, [Tone, string]> = {
  open: ['warning', 'Open'],
  closed: ['good', 'Closed'],
  unknown: ['warning', 'Position unknown'],
}
const LOCK_BADGES: Record<BoardDoor['lock'], [Tone, string]> = {
  locked: ['neutral', 'Locked'],
  unlocked: ['info', 'Unlocked'],
  scheduled: ['info', 'Unlocked by schedule'],
}

const renderBadge = ([tone, text]: [Tone, string]): VNode => <Badge tone={tone}>{text}</Badge>

async function unlockDoor(id: string): Promise<void> {
  const { outcome, detail } = await sendChange<RemoteUnlock>('POST', `/api/doors/${id}/unlock`)
  if (outcome === 'failed') throw new Error(detail)
}

export function DoorTile({
  door,
  alarms,
  isSiteLockdown,
}: {
  door: BoardDoor
  alarms: readonly Alarm[]
  isSiteLockdown: boolean
}): VNode {
  const { can } = useSession()
  const { id, name, position } = door
  const isLockdown = isSiteLockdown || door.lockdown
  const verb = door.lockdown ? 'End lockdown' : 'Lock down'
  const notes = [
    door.controllerOffline && 'No lockdown reaches it until the controller reconnects',
    position === null && 'No contact',
    door.simulated && 'Simulated lock',
    door.awaitsFirstPerson && !isLockdown && 'The schedule waits for the first person',
  ]
  return (
    <li class={`card stack tight${alarms.length > 0 || door.controllerOffline ? ' alarmed' : ''}`}>
      <h3>{can('doors:read') ? <a href={`#/doors/${id}`}>{name}</a> : name}</h3>
      <div class="badges">
        {position && renderBadge(POSITION_BADGES[position])}
        {renderBadge(door.controllerOffline ? ['bad', 'Controller offline'] : LOCK_BADGES[door.lock])}
        {isLockdown && <Badge tone="bad">In lockdown</Badge>}
        {[...new Set(alarms.map(({ title }) => title))].map((title) => (
          <Badge key={title} tone="bad">
            {title}
          </Badge>
        ))}
      </div>
      <p class="hint">{notes.filter(Boolean).join(' · ')}</p>
      <div class="row">
        {door.canUnlock && !isLockdown && !door.controllerOffline && (
          <FormDialogButton
            button="Unlock"
            label={`Unlock ${name}`}
            title={`Unlock ${name}?`}
            action="Unlock now"
            onSubmit={() => unlockDoor(id)}
          >
            <p>It unlocks once, for its usual time, and the log records that you did it.</p>
          </FormDialogButton>
        )}
        {can(door.lockdown ? 'lockdown:write' : 'lockdown:start') && (
          <FormDialogButton
            button={verb}
            label={`${verb}: ${name}`}
            action={verb}
            destructive={!door.lockdown}
            onSubmit={() => sendChange('PUT', `/api/doors/${id}/lockdown`, { lockdown: !door.lockdown })}
          >
            <p>
              {door.lockdown
                ? 'This door will follow its rules again.'
                : 'This door will relock, and refuse everyone until an administrator ends its lockdown.'}
            </p>
          </FormDialogButton>
        )}
      </div>
    </li>
  )
}
