import type { ComponentChildren, VNode } from 'preact'
import { useEffect, useRef, useState } from 'preact/hooks'
import type { CaptureAdvice, InvitationOutcome, InviteeView } from '../../src/access-control/index.ts'
import { Form, FormDialogButton, getConfirmedSecret } from '../admin/forms.tsx'
import { ApiError, callApi, getErrorMessage, type HttpMethod } from '../shared/api.ts'
import { Button } from '../shared/button.tsx'
import { PhotoCapture, toBase64 } from '../shared/capture.tsx'
import { PinFields } from '../shared/pin-fields.tsx'
import { ErrorNotice, Loading, Notice } from '../shared/status.tsx'
import { useAction } from '../shared/use-action.ts'

type Stage = 'pin' | 'consent' | 'capture' | InvitationOutcome

/** Returns the outcome in the error of a request with a used invitation, such as a retry after a lost response. */
const getOutcome = (error: unknown): InvitationOutcome | undefined =>
  error instanceof ApiError ? (error.outcome as InvitationOutcome | undefined) : undefined

/** A card that focuses its heading when `title` changes, so that a screen reader starts there. */
function Card({ title, children }: { title: string; children: ComponentChildren }): VNode {
  const heading = useRef<HTMLHeadingElement>(null)
  useEffect(() => heading.current?.focus(), [title])
  return (
    <section class="card stack">
      <h1 ref={heading} tabIndex={-1}>
        {title}
      </h1>
      {children}
    </section>
  )
}

/** `invitee` is unknown when a used link is opened again. */
function Outcome({ outcome, invitee }: { outcome: InvitationOutcome; invitee?: InviteeView }): VNode {
  const nextSteps = invitee?.canRequestLink ? (
    <p>
      To change your PIN, report a lost card, or enrol or erase your face, go to{' '}
      <a href="/me/">{location.host}/me/</a> at any time.
    </p>
  ) : (
    <p>To change your PIN, or to enrol or erase your face, tell whoever invited you, at any time.</p>
  )
  switch (outcome) {
    case 'submitted':
      return (
        <Card title="Thank you">
          <p>An operator will now approve your enrolment. Doors will not use these photos until then.</p>
          {nextSteps}
          <p class="muted">Your photos were measured and not kept. You can close this page.</p>
        </Card>
      )
    case 'declined':
      return (
        <Card title="Your face was not enrolled">
          <p>
            You can enter with a card and a PIN, with no camera.
            {invitee?.hasPin === false && ' You have not chosen a PIN yet.'}
          </p>
          {nextSteps}
          <p class="muted">Your answer is recorded, and anything that you sent earlier is erased.</p>
        </Card>
      )
    case 'declined-renewal':
      return (
        <Card title="Your face was not enrolled again">
          <p>
            Your earlier enrolment is still stored. If you have it erased, you can enter with a card and a
            PIN, with no camera.
          </p>
          {nextSteps}
          <p class="muted">Your answer is recorded, and anything that awaited approval is erased.</p>
        </Card>
      )
    case 'stopped':
      return (
        <Card title="Please enrol in person">
          <p>This enrolment cannot be completed by link. Ask whoever invited you to enrol you at the desk.</p>
        </Card>
      )
  }
}

function InvitationSteps({ secret: bearer, invitee }: { secret: string; invitee: InviteeView }): VNode {
  const [stage, setStage] = useState<Stage>(invitee.hasPin ? 'consent' : 'pin')
  const [isPinSaved, setPinSaved] = useState(false)
  const hasPin = invitee.hasPin || isPinSaved
  const { run, busy, error } = useAction()

  async function sendAnswer(method: HttpMethod, outcome: InvitationOutcome, body?: unknown): Promise<void> {
    try {
      await callApi(method, '/api/invitation', { bearer, body })
      setStage(outcome)
    } catch (cause) {
      const earlierOutcome = getOutcome(cause)
      if (!earlierOutcome) throw cause
      setStage(earlierOutcome)
    }
  }
  const decline = (): Promise<void> =>
    sendAnswer('DELETE', invitee.enrolled ? 'declined-renewal' : 'declined')
  const checkFrame = (body: Blob): Promise<CaptureAdvice> =>
    callApi('POST', '/api/invitation/advice', { bearer, body })

  async function submitPhotos(blobs: Blob[]): Promise<void> {
    const photos = await Promise.all(blobs.map(toBase64))
    await sendAnswer('POST', 'submitted', { consent: true, photos })
  }

  async function savePin(form: FormData): Promise<void> {
    await callApi('PUT', '/api/invitation/pin', { bearer, body: { pin: getConfirmedSecret(form, 'pin') } })
    setPinSaved(true)
    setStage('consent')
  }

  switch (stage) {
    case 'pin':
      return (
        <Card title={`Hello, ${invitee.name}`}>
          <p>
            Choose a PIN for the doors of {invitee.site}. With it and your card, you can enter without a
            camera.
          </p>
          <Form action="Save the PIN" onSubmit={savePin}>
            <PinFields required />
          </Form>
          <div>
            <Button kind="quiet" onClick={() => setStage('consent')}>
              Continue without a PIN
            </Button>
          </div>
        </Card>
      )
    case 'consent':
      return (
        <Card title={invitee.hasPin ? `Hello, ${invitee.name}` : 'Would you like to use your face?'}>
          {isPinSaved && <Notice tone="good">Your PIN is saved.</Notice>}
          <p>{invitee.site} invites you to open its doors with your face. Please read this first.</p>
          <div class="card stack">
            {invitee.consentText.split(/\n+/).map((paragraph, index) => (
              <p key={index}>{paragraph}</p>
            ))}
          </div>
          <div class="row">
            <Button large onClick={() => setStage('capture')}>
              I agree
            </Button>
            <Button large busy={busy} onClick={() => run(decline)}>
              No, thank you
            </Button>
          </div>
          <ErrorNotice message={error} />
          <div class="row spread">
            <p>{hasPin ? 'You have a PIN.' : 'You have no PIN. Without your face, you will need one.'}</p>
            <FormDialogButton
              kind="quiet"
              button={hasPin ? 'Change your PIN' : 'Choose a PIN'}
              action="Save the PIN"
              onSubmit={savePin}
            >
              <PinFields required />
            </FormDialogButton>
          </div>
          <p class="hint">
            This link is for you alone, and works until{' '}
            {new Date(invitee.expiresAt).toLocaleString(undefined, { dateStyle: 'long', timeStyle: 'short' })}
            .
          </p>
        </Card>
      )
    case 'capture':
      return (
        <Card title="Take your photos">
          <PhotoCapture checkFrame={checkFrame} onPhotos={submitPhotos} />
          <div class="row">
            <Button kind="quiet" onClick={() => setStage('consent')}>
              Back to the consent wording
            </Button>
          </div>
        </Card>
      )
    default:
      return <Outcome outcome={stage} invitee={{ ...invitee, hasPin }} />
  }
}

export function Invitation({ secret }: { secret: string }): VNode {
  const [{ invitee, error }, setState] = useState<{ invitee?: InviteeView; error?: unknown }>({})
  const isWellFormed = /^[\w-]+$/.test(secret)

  function loadInvitation(): void {
    setState({})
    callApi<InviteeView>('GET', '/api/invitation', { bearer: secret }).then(
      (view) => setState({ invitee: view }),
      (cause) => setState({ error: cause }),
    )
  }
  useEffect(() => void (isWellFormed && loadInvitation()), [])

  if (invitee) return <InvitationSteps secret={secret} invitee={invitee} />
  const outcome = getOutcome(error)
  if (outcome) return <Outcome outcome={outcome} />
  if (!isWellFormed || (error instanceof ApiError && error.code === 'unauthenticated')) {
    return (
      <Card title="This link does not work">
        <p>
          It has expired, has been replaced or revoked, or was not copied whole. Ask whoever invited you for a
          new one, or try <a href="/me/">your own page</a>.
        </p>
      </Card>
    )
  }
  return error ? <ErrorNotice message={getErrorMessage(error)} retry={loadInvitation} /> : <Loading />
}
