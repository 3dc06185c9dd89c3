import type { VNode } from 'preact'
import type { Door } from '../../../src/access-control/index.ts'
import { navigate } from '../../shared/route.ts'
import { RenameButton } from '../edit-form.tsx'
import { FormDialogButton } from '../forms.tsx'
import { CardGroups, Page, QueryResult } from '../layout.tsx'
import { RecentEvents } from '../log/events.tsx'
import { callAdminApi, useSession } from '../session.ts'
import { sendChange, useQuery } from '../use-query.ts'
import { DoorAccess } from './access.tsx'
import { Devices } from './devices.tsx'
import type { DoorProps } from './door-props.ts'
import { HeadTurnSettings } from './head-turns.tsx'
import { Kiosks } from './kiosks.tsx'
import { LockSettings } from './lock.tsx'
import { ModeSchedule } from './mode-schedule.tsx'
import { ModeSettings } from './mode.tsx'
import { Rules } from './rules.tsx'
import { DoorState, LockFailure } from './state.tsx'
import { UnlockSettingsCard } from './unlock-settings.tsx'

function DoorActions({ door, path }: DoorProps): VNode {
  const lockdown = !door.lockdown
  const verb = lockdown ? 'Lock down' : 'End its lockdown'
  return (
    <>
      <RenameButton path={path} record={door} />
      <FormDialogButton
        button={verb}
        title={door.name}
        action={verb}
        destructive={lockdown}
        onSubmit={() => sendChange('PATCH', path, { lockdown })}
      >
        <p>
          {lockdown
            ? 'This door will refuse everyone until its lockdown is ended.'
            : 'This door will follow its rules again.'}
        </p>
      </FormDialogButton>
      <FormDialogButton
        button="Delete"
        title={`Delete ${door.name}?`}
        action="Delete for good"
        destructive
        onSubmit={() => callAdminApi('DELETE', path).then(() => navigate('doors'))}
      >
        <p>
          Its rules and lock settings are erased, and its kiosks stop working. Its events stay in the log.
          This cannot be undone.
        </p>
      </FormDialogButton>
    </>
  )
}

function DoorCards(props: DoorProps): VNode {
  const { can } = useSession()
  return (
    <CardGroups
      groups={{
        Access: (
          <>
            <Rules {...props} />
            <UnlockSettingsCard {...props} />
          </>
        ),
        Identification: (
          <div class="columns">
            <ModeSettings {...props} />
            <div class="stack">
              <ModeSchedule {...props} />
              <HeadTurnSettings {...props} />
            </div>
          </div>
        ),
        Hardware: (
          <>
            <Kiosks {...props} />
            {can('doors:write') && <LockSettings {...props} />}
            <Devices {...props} />
          </>
        ),
        'People and events': (
          <>
            <DoorAccess {...props} />
            <RecentEvents doorId={props.door.id} />
          </>
        ),
      }}
    />
  )
}

export function DoorPage({ id }: { id: string }): VNode {
  const { can } = useSession()
  const path = `/api/doors/${id}`
  const query = useQuery<Door>(path)
  const props = query.data && { door: query.data, path }
  return (
    <Page
      title={query.data?.name ?? 'Door'}
      description={query.data && <DoorState door={query.data} />}
      actions={props && can('doors:write') && <DoorActions {...props} />}
      back={{ href: '#/doors', text: 'Doors' }}
    >
      <QueryResult query={query}>
        {() =>
          props && (
            <>
              <LockFailure door={props.door} />
              <DoorCards {...props} />
            </>
          )
        }
      </QueryResult>
    </Page>
  )
}
