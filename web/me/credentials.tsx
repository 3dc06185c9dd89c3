import type { VNode } from 'preact'
import type { PersonalLink, PersonalRecord } from '../../src/access-control/index.ts'
import { formatTime } from '../admin/format.ts'
import { FormDialogButton, getConfirmedSecret } from '../admin/forms.tsx'
import { Card } from '../admin/layout.tsx'
import type { HttpMethod } from '../shared/api.ts'
import { Button } from '../shared/button.tsx'
import { PinFields } from '../shared/pin-fields.tsx'
import { ErrorNotice, Notice } from '../shared/status.tsx'
import { useAction } from '../shared/use-action.ts'

export interface RecordProps {
  readonly record: PersonalRecord
  /** Calls `/api/me` followed by `path`, with the link's secret. */
  readonly call: <T = void>(method: HttpMethod, path: string, body?: unknown) => Promise<T>
  /** Reloads the record after a change, and announces `message`. */
  readonly onChanged: (message: string) => Promise<void>
}

export function CardsAndPin({ record: { person }, call, onChanged }: RecordProps): VNode {
  async function reportLost(id: string): Promise<void> {
    await call('DELETE', `/cards/${id}`)
    await onChanged('That card no longer opens any door. Ask the staff for a new one.')
  }
  async function savePin(form: FormData): Promise<void> {
    await call('PUT', '/pin', { pin: getConfirmedSecret(form, 'pin') })
    await onChanged('Your PIN is saved.')
  }
  return (
    <Card title="Card and PIN">
      {person.cards.length === 0 && <p>You have no card.</p>}
      {person.cards.map(({ id, ending }) => (
        <div class="row spread" key={id}>
          <p>{ending ? `Card ending in ${ending}` : 'A card'}</p>
          <FormDialogButton
            button="Report lost"
            label={`Report lost: card ${ending}`.trim()}
            action="Block the card"
            destructive
            onSubmit={() => reportLost(id)}
          >
            <p>
              The card stops working at once. If you find it later, only an administrator can turn it on
              again.
            </p>
          </FormDialogButton>
        </div>
      ))}
      <div class="row spread">
        <p>{person.hasPin ? 'A PIN is set' : 'You have no PIN'}</p>
        <FormDialogButton
          button={person.hasPin ? 'Change your PIN' : 'Choose a PIN'}
          action="Save the PIN"
          onSubmit={savePin}
        >
          <PinFields required />
        </FormDialogButton>
      </div>
    </Card>
  )
}

const FACE_TEXTS = {
  none: 'Your face is not enrolled. That is your choice: a card and a PIN work without a camera.',
  pending: 'Your face awaits approval by staff, and opens no door until then.',
  active: 'Your face is enrolled. Encrypted measurements of it are kept, and no photos.',
  unusable: 'The stored measurements of your face can no longer be used. Please enrol again.',
}

export function Face({ record: { person, site, templates }, call, onChanged }: RecordProps): VNode {
  const { busy, error, run } = useAction()
  const openInvitation = async (): Promise<void> =>
    location.assign(`/enrol/#${(await call<PersonalLink>('POST', '/invitation')).secret}`)
  async function withdrawConsent(): Promise<void> {
    await call('DELETE', '/consent')
    await onChanged('Your consent is withdrawn, and your face is erased.')
  }
  const hasPendingReplacement =
    person.enrolment !== 'pending' && templates.some(({ status }) => status === 'pending')
  return (
    <Card title="Face" description={FACE_TEXTS[person.enrolment]}>
      {hasPendingReplacement && <p>Your new photos await approval by staff.</p>}
      {person.consent && <p>You gave your consent on {formatTime(person.consent.at, site.timeZone)}.</p>}
      <div class="row">
        <Button busy={busy} onClick={() => run(openInvitation)}>
          {templates.length > 0 ? 'Enrol again' : 'Enrol your face'}
        </Button>
        {(person.consent || templates.length > 0) && (
          <FormDialogButton
            button="Withdraw consent"
            action="Withdraw and erase"
            destructive
            onSubmit={withdrawConsent}
          >
            <p>The measurements of your face are erased at once. You can then enter with a card and a PIN.</p>
            {!person.hasPin && <Notice tone="warning">You have no PIN yet. Choose one on this page.</Notice>}
            {person.cards.length === 0 && (
              <Notice tone="warning">You have no card. Ask the staff for one.</Notice>
            )}
          </FormDialogButton>
        )}
      </div>
      <ErrorNotice message={error} />
    </Card>
  )
}
