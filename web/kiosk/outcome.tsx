import type { VNode } from 'preact'
import { useEffect, useState } from 'preact/hooks'
import type { AttemptStep } from '../../src/access-control/index.ts'
import { Sign } from './signs.tsx'

/** Only a confirmation from the relay proves that the door was unlocked. */
const LOCK_MESSAGES = {
  confirmed: 'The door is unlocked.',
  sent: 'The lock was told to open. Try the door.',
  simulated: 'The simulated lock is open. No real door was unlocked.',
}

export function GrantedScreen({ step: { name, lock = 'failed' } }: { step: AttemptStep }): VNode {
  if (lock === 'failed') {
    return (
      <Sign tone="warning" icon="warning" title="The lock did not answer">
        <p>You are allowed in, but the door may still be locked. Try again, or ask for help.</p>
      </Sign>
    )
  }
  return (
    <Sign tone="good" icon="open" title={name ? `Welcome, ${name}` : 'Welcome'}>
      <p>{LOCK_MESSAGES[lock]}</p>
    </Sign>
  )
}

export function LockoutScreen({ step }: { step: AttemptStep }): VNode {
  const [secondsLeft, setSecondsLeft] = useState(Math.ceil(step.retryAfter ?? 0))
  useEffect(() => {
    const endTime = performance.now() + secondsLeft * 1000
    const timer = setInterval(
      () => setSecondsLeft(Math.max(0, Math.ceil((endTime - performance.now()) / 1000))),
      250,
    )
    return () => clearInterval(timer)
  }, [])
  return (
    <Sign tone="warning" icon="clock" title="Please wait">
      <p>You can try again in</p>
      <p class="countdown" role="timer" aria-live="off">
        {Math.floor(secondsLeft / 60)}:{String(secondsLeft % 60).padStart(2, '0')}
      </p>
    </Sign>
  )
}
