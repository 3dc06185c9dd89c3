/** Records consent, then enrolls a face in person or by invitation. */
import type { VNode } from 'preact'
import { useState } from 'preact/hooks'
import type { CaptureAdvice, ConsentWording, Invitation } from '../../../src/access-control/index.ts'
import { Button } from '../../shared/button.tsx'
import { PhotoCapture, toBase64 } from '../../shared/capture.tsx'
import { Checkbox } from '../../shared/field.tsx'
import { PinFields } from '../../shared/pin-fields.tsx'
import { ErrorNotice, Notice } from '../../shared/status.tsx'
import { useAction } from '../../shared/use-action.ts'
import { formatTime } from '../format.ts'
import { DialogButton, Form, FormDialogButton, getConfirmedSecret } from '../forms.tsx'
import { Card, QueryResult } from '../layout.tsx'
import { OneTimeLink } from '../one-time-link.tsx'
import { callAdminApi, useSession } from '../session.ts'
import { sendChange, useQuery } from '../use-query.ts'
import { AllowDuplicateCheckbox } from './approvals.tsx'
import { EnrollmentBadge, hasOpenInvitation } from './badges.tsx'
import { useOutbox } from './outbox.tsx'
import type { PersonProps } from './person-fields.tsx'

type StepProps = PersonProps & { readonly close: () => void }

function ConsentStep({ person, path, close }: StepProps): VNode {
  return (
    <QueryResult query={useQuery<ConsentWording>('/api/consent')}>
      {({ version, paragraphs }) => (
        <Form
          action="Record consent"
          onCancel={close}
          onSubmit={() => sendChange('PUT', `${path}/consent`, { version })}
        >
          <div class="wording">
            {paragraphs.map((text) => (
              <p key={text}>{text}</p>
            ))}
          </div>
          <Checkbox label={`${person.name} has read this and agrees`} required />
        </Form>
      )}
    </QueryResult>
  )
}

const checkFrame = (frame: Blob): Promise<CaptureAdvice> =>
  callAdminApi('POST', '/api/enrolments/advice', frame)

function PhotosStep({ path, close }: StepProps): VNode {
  const [allowDuplicate, setAllowDuplicate] = useState(false)
  async function enrollPhotos(photos: Blob[]): Promise<void> {
    await sendChange('POST', `${path}/enrolment`, {
      photos: await Promise.all(photos.map(toBase64)),
      allowDuplicate,
    })
    close()
  }
  return (
    <>
      <PhotoCapture onPhotos={enrollPhotos} checkFrame={checkFrame} />
      <AllowDuplicateCheckbox onChecked={setAllowDuplicate} />
      <div>
        <Button onClick={close}>Close</Button>
      </div>
    </>
  )
}

function WithdrawalNotice({ person: { cardEnding, hasPin } }: Pick<PersonProps, 'person'>): VNode {
  if (cardEnding !== null && hasPin) return <p>They can still enter with their card and PIN.</p>
  const missing = hasPin ? 'no card' : cardEnding === null ? 'no card and no PIN' : 'no PIN'
  return (
    <>
      <Notice tone="warning">
        Without a face they need a card and a PIN. They have {missing}, so no door will open for them.
        {!hasPin && ' Set a PIN now, or leave it empty.'}
      </Notice>
      {!hasPin && <PinFields />}
    </>
  )
}

const STATUS_TEXTS = {
  none: 'No face is enrolled. It is their choice: a card and a PIN work without a camera.',
  pending: 'They enrolled through an invitation. The face opens no door until it is approved.',
  active: 'Their face is enrolled. Encrypted templates are kept, and no photos.',
  outdated:
    'Their face is enrolled with an older network. Doors will recognise them more often if they enrol again.',
  unusable: 'Their templates are damaged or out of date, so doors refuse them. Enrol them again.',
}

export function FaceCard(props: PersonProps): VNode {
  const { person, path } = props
  const { timeZone } = useSession()
  const [invitation, setInvitation] = useState<Invitation>()
  const invitationAction = useAction()
  const canMail = useOutbox()?.configured && person.email !== null
  const createInvitation = async (byMail: boolean): Promise<void> =>
    setInvitation(await sendChange<Invitation>('POST', `${path}/invitation`, { byMail }))
  const revokeInvitation = (): Promise<void> => sendChange('DELETE', `${path}/invitation`)

  async function withdrawConsent(form: FormData): Promise<void> {
    const pin = getConfirmedSecret(form, 'pin')
    if (pin) await callAdminApi('PUT', `${path}/pin`, { pin })
    await sendChange('DELETE', `${path}/consent`)
  }
  return (
    <Card
      title="Face"
      description={STATUS_TEXTS[person.outdated ? 'outdated' : person.enrolment]}
      actions={<EnrollmentBadge person={person} />}
    >
      {person.consent && <p>Consent was recorded on {formatTime(person.consent.at, timeZone)}.</p>}
      {person.refusal && (
        <Notice>
          They {person.refusal.kind === 'declined' ? 'declined an invitation' : 'withdrew their consent'} on{' '}
          {formatTime(person.refusal.at, timeZone)}. Invite or enrol them only if they ask.
        </Notice>
      )}

      <div class="row">
        <DialogButton
          wide
          kind={['none', 'unusable'].includes(person.enrolment) ? 'primary' : undefined}
          button={['active', 'unusable'].includes(person.enrolment) ? 'Enrol again' : 'Enrol here'}
          title={`Enrol ${person.name}`}
        >
          {(close) =>
            person.consent ? (
              <PhotosStep {...props} close={close} />
            ) : (
              <ConsentStep {...props} close={close} />
            )
          }
        </DialogButton>
        {canMail && (
          <Button
            busy={invitationAction.busy}
            onClick={() => invitationAction.run(() => createInvitation(true))}
          >
            Invite by mail
          </Button>
        )}
        <Button
          busy={invitationAction.busy}
          onClick={() => invitationAction.run(() => createInvitation(false))}
        >
          Invite by link
        </Button>
        {person.consent && (
          <FormDialogButton
            button="Withdraw consent"
            action="Withdraw and erase"
            destructive
            onSubmit={withdrawConsent}
          >
            <p>{person.name}’s face templates are erased at once, and open invitations end.</p>
            <WithdrawalNotice person={person} />
          </FormDialogButton>
        )}
      </div>
      {person.enrolment === 'pending' && (
        <p>
          <a href="#/people">Approve or reject it</a>
        </p>
      )}
      <ErrorNotice message={invitationAction.error} />
      {person.invitation && (
        <>
          {/* The secret is known only for a link made on this page, which another may have replaced. */}
          {invitation?.expiresAt === person.invitation.expiresAt && !invitation.mailed ? (
            <OneTimeLink label="Invitation link" url={`${location.origin}/enrol/#${invitation.secret}`}>
              Send it to {person.name} alone. It works once, until{' '}
              {formatTime(invitation.expiresAt, timeZone)}.
            </OneTimeLink>
          ) : (
            <p role="status">
              {invitation?.mailed &&
                invitation.expiresAt === person.invitation.expiresAt &&
                `It is being mailed to ${person.email}. `}
              {hasOpenInvitation(person)
                ? 'They have an invitation link that works until'
                : 'Their invitation link expired on'}{' '}
              {formatTime(person.invitation.expiresAt, timeZone)}.
            </p>
          )}
          <div>
            <Button kind="quiet" onClick={() => invitationAction.run(revokeInvitation)}>
              Revoke the link
            </Button>
          </div>
        </>
      )}
    </Card>
  )
}
