import type { VNode } from 'preact'
import { useLayoutEffect, useRef } from 'preact/hooks'
import type { KioskView } from '../../src/server/index.ts'
import { ApiError, getErrorMessage } from '../shared/api.ts'
import { Button } from '../shared/button.tsx'
import { CameraView } from '../shared/camera-view.tsx'
import { Loading } from '../shared/status.tsx'
import { GrantedScreen, LockoutScreen } from './outcome.tsx'
import { PinPad } from './pin-pad.tsx'
import { Sign } from './signs.tsx'
import type { Attempt, ErrorState } from './use-attempt.ts'

export function OfflineScreen({ error }: { error?: ApiError }): VNode {
  if (error?.code === 'conflict')
    return (
      <Sign tone="warning" icon="warning" title="This kiosk needs a new address">
        <p>{error.message}</p>
      </Sign>
    )
  return (
    <Sign tone="warning" icon="warning" title="The server is not answering">
      <p>This kiosk cannot open the door until it is back. It will reconnect by itself.</p>
    </Sign>
  )
}

export function LockdownScreen(): VNode {
  return (
    <Sign tone="bad" icon="locked" title="This door is closed">
      <p>Nobody can enter here at the moment.</p>
    </Sign>
  )
}

function LostResponseScreen(): VNode {
  return (
    <Sign tone="warning" icon="warning" title="No answer arrived">
      <p>The door may have been unlocked. Try it, and start again if it is locked.</p>
    </Sign>
  )
}

/** Takes the focus, so that a screen reader reads it and its user can move on to the controls after it. */
function PromptHeading({ children }: { children: string }): VNode {
  const heading = useRef<HTMLHeadingElement>(null)
  useLayoutEffect(() => heading.current!.focus(), [])
  return (
    <h1 ref={heading} tabIndex={-1} aria-live="assertive" aria-atomic="true">
      {children}
    </h1>
  )
}

function IdleScreen({ view, onStart }: { view?: KioskView; onStart: () => void }): VNode {
  if (!view) return <Loading />
  const { activeMode, isFallbackActive } = view
  if (activeMode === 'card-only' || activeMode === 'card-and-pin' || isFallbackActive)
    return (
      <Sign tone="info" icon="card" title="Hold your card to the reader">
        {activeMode !== 'card-only' && <p>and then enter your PIN</p>}
      </Sign>
    )
  return (
    <Sign
      tone="info"
      icon="face"
      title="Tap to enter"
      button={
        <button type="button" class="button primary start" onClick={onStart}>
          Start
        </button>
      }
    >
      <p>or hold your card to the reader</p>
    </Sign>
  )
}

const renderRestartButton = (onClick: () => void): VNode => (
  <Button large onClick={onClick}>
    Start again
  </Button>
)

function ErrorScreen({
  error,
  mayBeDecided,
  hasFallback,
  onDone,
}: ErrorState & { hasFallback?: boolean; onDone: () => void }): VNode {
  const fromServer = error instanceof ApiError
  if (fromServer && (error.status === 0 || error.status > 501))
    return mayBeDecided ? <LostResponseScreen /> : <OfflineScreen />
  return (
    <Sign
      tone="warning"
      icon="warning"
      title={fromServer ? 'That did not work' : 'The camera is not working'}
      button={renderRestartButton(onDone)}
    >
      <p>
        {!fromServer && hasFallback
          ? 'Hold your card to the reader, and then enter your PIN.'
          : getErrorMessage(error)}
      </p>
    </Sign>
  )
}

export function AttemptScreen({ attempt, view }: { attempt: Attempt; view?: KioskView }): VNode {
  const { screen } = attempt
  switch (screen.state) {
    case 'idle':
      return <IdleScreen view={view} onStart={attempt.start} />
    case 'checking':
      return <Loading>Checking…</Loading>
    case 'challenge':
      return (
        <div key="challenge" class="challenge">
          <PromptHeading>{screen.message}</PromptHeading>
          <CameraView
            direction={screen.prompt}
            onStart={attempt.streamFrames}
            onFailure={attempt.failCamera}
          />
          <Button large onClick={attempt.reset}>
            Cancel
          </Button>
        </div>
      )
    case 'confirm':
    case 'card':
    case 'pin':
      return (
        <div key="confirm" class="confirm">
          <PromptHeading>{screen.message}</PromptHeading>
          {screen.state !== 'card' && <PinPad onPin={attempt.submitPin} />}
          <Button large onClick={attempt.reset}>
            Cancel
          </Button>
        </div>
      )
    case 'granted':
      return <GrantedScreen step={screen} />
    case 'refused':
      return (
        <Sign tone="bad" icon="locked" title="Not admitted" button={renderRestartButton(attempt.reset)}>
          <p>{screen.message}</p>
        </Sign>
      )
    case 'wait':
      return <LockoutScreen step={screen} />
    case 'error':
      return <ErrorScreen {...screen} hasFallback={view?.door.cameraFallback} onDone={attempt.reset} />
  }
}
