import type { VNode } from 'preact'
import { useEffect, useState } from 'preact/hooks'
import type { Controller, ControllerPairing, Door } from '../../../src/access-control/index.ts'
import { Button } from '../../shared/button.tsx'
import { ErrorNotice, Notice } from '../../shared/status.tsx'
import { useAction } from '../../shared/use-action.ts'
import { formatTime } from '../format.ts'
import { FormDialogButton } from '../forms.tsx'
import { Card } from '../layout.tsx'
import { useSession } from '../session.ts'
import { sendChange } from '../use-query.ts'
import { ControllerFields, readControllerForm } from './fields.tsx'
import { MissedChangesTable } from './missed-changes.tsx'

function StatusNotice({ status, lastSeenAt, snapshotExpiresAt, url }: Controller): VNode {
  const { timeZone } = useSession()
  const [lastSeen, expiry] = [lastSeenAt, snapshotExpiresAt].map((time) => formatTime(time ?? 0, timeZone))
  const notices = {
    unpaired: ['warning', 'Not paired.', 'Its doors stay locked until it is paired and running.'],
    connected: ['good', 'Connected.', url && `Its kiosks use ${url}/kiosk/`],
    offline: [
      'warning',
      `Offline since ${lastSeen}.`,
      `If it is running, its doors work on the rules of that time until ${expiry}.`,
    ],
    expired: ['bad', `Offline since ${lastSeen}.`, 'It has no valid snapshot, so its doors refuse everyone.'],
    revoked: [
      'bad',
      'Revoked.',
      `Its doors refuse everyone from its next contact with the server, and from ${expiry} at the latest.`,
    ],
  } as const
  const [tone, title, text] = notices[status]
  return (
    <Notice tone={tone}>
      <strong>{title}</strong> {text}
    </Notice>
  )
}

/** `doors` is undefined for staff who may not change controllers. */
export function ControllerCard({
  controller,
  doors,
}: {
  controller: Controller
  doors?: readonly Door[]
}): VNode {
  const { id, name, status, pairedAt } = controller
  const path = `/api/controllers/${id}`
  const { timeZone } = useSession()
  const [pairing, setPairing] = useState<ControllerPairing>()
  const { busy, error, run } = useAction()
  // Pairing uses the code up, and revoking withdraws it.
  useEffect(() => setPairing(undefined), [pairedAt, status === 'revoked'])

  const actions = doors && (
    <>
      <Button
        busy={busy}
        label={`Pair ${name}`}
        onClick={() =>
          run(async () => setPairing(await sendChange<ControllerPairing>('POST', `${path}/pairing`)))
        }
      >
        Pair
      </Button>
      <FormDialogButton
        button="Edit"
        label={`Edit ${name}`}
        action="Save"
        onSubmit={(form) => sendChange('PATCH', path, readControllerForm(form))}
      >
        <ControllerFields controller={controller} doors={doors} />
      </FormDialogButton>
      {status !== 'unpaired' && status !== 'revoked' && (
        <FormDialogButton
          kind="quiet"
          button="Revoke"
          label={`Revoke ${name}`}
          title="Revoke this controller?"
          action="Revoke"
          destructive
          onSubmit={() => sendChange('DELETE', `${path}/pairing`)}
        >
          <p>
            It erases its people and refuses everyone, until it is paired again. If it is offline, that
            happens only when its snapshot expires.
          </p>
        </FormDialogButton>
      )}
      <FormDialogButton
        kind="quiet"
        button="Delete"
        label={`Delete ${name}`}
        title="Delete this controller?"
        action="Delete"
        destructive
        onSubmit={() => sendChange('DELETE', path)}
      >
        <p>
          It is revoked, and the server serves its doors again. Events that it has not uploaded stay on it. If
          it is offline, it keeps admitting people until its snapshot expires.
        </p>
      </FormDialogButton>
    </>
  )
  return (
    <Card
      title={name}
      description={`Doors: ${controller.doors.map((door) => door.name).join(', ') || 'none'}`}
      actions={actions}
    >
      <ErrorNotice message={error} />
      <StatusNotice {...controller} />
      {pairing && (
        <>
          <p>
            On the controller, run{' '}
            <code>{`facespace controller --server ${location.origin} --code ${pairing.code}`}</code>
          </p>
          <p class="code">{pairing.code}</p>
          <p class="hint">
            It works once, until {formatTime(pairing.expiresAt, timeZone)}, and is shown only now.
            {status !== 'unpaired' && status !== 'revoked' && ' Using it revokes the current pairing.'}
          </p>
        </>
      )}
      {(status === 'offline' || status === 'expired') && <MissedChangesTable controllerId={id} name={name} />}
    </Card>
  )
}
