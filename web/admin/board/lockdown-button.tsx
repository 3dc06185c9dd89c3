import type { VNode } from 'preact'
import { Checkbox } from '../../shared/field.tsx'
import { FormDialogButton } from '../forms.tsx'
import { useSession } from '../session.ts'
import { sendChange } from '../use-query.ts'

/** Renders nothing for a role that may not make the change. */
export function LockdownButton(): VNode | null {
  const session = useSession()
  const lockdown = !session.lockdown
  if (!session.can(lockdown ? 'lockdown:start' : 'lockdown:write')) return null
  const verb = lockdown ? 'Lock down every door' : 'End the lockdown'
  return (
    <FormDialogButton
      button={verb}
      title={`${verb}?`}
      action={lockdown ? 'Lock down' : verb}
      destructive={lockdown}
      onSubmit={() => sendChange('PUT', '/api/lockdown', { lockdown })}
    >
      <p>
        {lockdown
          ? 'Every door will refuse everyone until an administrator ends the lockdown. This governs entry only, not the way out.'
          : 'Doors will follow their rules again, except those with a lockdown of their own.'}
      </p>
      {session.changesLostSince !== undefined && (
        <Checkbox
          label="I have repeated every erasure, suspension and other removal of access since the backup"
          required
        />
      )}
    </FormDialogButton>
  )
}
