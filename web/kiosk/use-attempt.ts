/**
 * The state of one entry attempt, from a tap or card until the kiosk is idle again. No state is kept after
 * that.
 */
import { useEffect, useRef, useState } from 'preact/hooks'
import type { AttemptStep } from '../../src/access-control/index.ts'
import { type CaptureFrame, sleep } from '../shared/camera.ts'
import type { KioskClient } from './client.ts'

export interface ErrorState {
  readonly state: 'error'
  readonly error: unknown
  /** Whether the failed request could have unlocked the door. */
  readonly mayBeDecided?: boolean
}
type ActiveScreen = AttemptStep | { state: 'checking' } | ErrorState
export type Screen = ActiveScreen | { state: 'idle' }

const IDLE_SCREEN: Screen = { state: 'idle' }
/** The minimum interval between frames. The liveness challenge was evaluated at 100 to 167 ms. */
const MIN_FRAME_INTERVAL_MS = 125

/** How long each screen is shown. The server ends a challenge sooner, unless the camera never starts. */
const SCREEN_TIMEOUT_SECONDS = {
  checking: 60,
  challenge: 60,
  confirm: 30,
  card: 30,
  pin: 30,
  granted: 6,
  refused: 6,
  wait: 8,
  error: 10,
}

function getScreenTimeout(screen: ActiveScreen, isPersonal: boolean): number {
  const timeout = SCREEN_TIMEOUT_SECONDS[screen.state]
  // The screen must not show the door as unlocked after it has relocked.
  if (screen.state === 'granted' && screen.lock !== 'failed')
    return Math.min(timeout, screen.unlockSeconds ?? timeout)
  if (screen.state !== 'wait' || !screen.retryAfter) return timeout
  // One person's lockout must not block the screen for the next person. The server still enforces it.
  return isPersonal ? Math.min(timeout, screen.retryAfter) : screen.retryAfter
}

export interface Attempt {
  readonly screen: Screen
  start(): void
  submitCard(card: string): void
  submitPin(pin: string): void
  /** Sends frames until the server ends the challenge. */
  streamFrames(captureFrame: CaptureFrame, signal: AbortSignal): Promise<void>
  failCamera(error: unknown): void
  reset(): void
}

/** `hasFailedCamera` is whether the server lists a failed camera at this door. `isCardOnly` is whether a card alone decides. */
export function useAttempt(client: KioskClient, hasFailedCamera: boolean, isCardOnly: boolean): Attempt {
  const [screen, setScreen] = useState(IDLE_SCREEN)
  const current = useRef(screen)
  /**
   * Whether a card or PIN was presented, in which case a lockout may apply to that person rather than to the
   * door.
   */
  const isPersonal = useRef(false)
  const lastCard = useRef('')
  const hasCameraFailed = useRef(false)

  function showScreen(next: Screen): void {
    const isUnlocked = next.state === 'granted' && next.lock !== 'failed'
    // A repeated read of a refused card would be refused at once, and five refusals throttle the door.
    const isCardRefused = isCardOnly && next.state === 'refused'
    if (next.state !== 'checking' && next.state !== 'pin' && !isUnlocked && !isCardRefused)
      lastCard.current = ''
    current.current = next
    setScreen(next)
  }
  const reset = (): void => showScreen(IDLE_SCREEN)

  /** Shows the server's response, unless the screen changed while it was pending. */
  async function showResponse(response: Promise<AttemptStep>, mayBeDecided: boolean): Promise<void> {
    const screenAtRequest = current.current
    const next = await response.catch((error: unknown): Screen => ({ state: 'error', error, mayBeDecided }))
    if (current.current === screenAtRequest) showScreen(next)
  }

  function awaitDecision(response: Promise<AttemptStep>, mayBeDecided: boolean): void {
    isPersonal.current = true
    showScreen({ state: 'checking' })
    void showResponse(response, mayBeDecided)
  }

  useEffect(() => {
    if (screen.state === 'idle') return undefined
    const seconds = getScreenTimeout(screen, isPersonal.current)
    const timer = setTimeout(() => current.current === screen && reset(), seconds * 1000)
    return () => clearTimeout(timer)
  }, [screen])

  useEffect(() => {
    const onHide = (): unknown => document.hidden && reset()
    document.addEventListener('visibilitychange', onHide)
    return () => document.removeEventListener('visibilitychange', onHide)
  }, [])

  return {
    screen,
    reset,
    failCamera(error) {
      const token = current.current.state === 'challenge' ? current.current.token : undefined
      hasCameraFailed.current = true
      showScreen({ state: 'error', error })
      void client.reportCamera({ working: false, token })
    },
    start() {
      isPersonal.current = false
      // The server attempt starts only once the camera runs, so a slow or broken camera uses up neither its
      // time limit nor an attempt.
      showScreen({ state: 'challenge', prompt: 'centre', message: 'Starting the camera…' })
    },
    submitCard(card) {
      const currentScreen = current.current
      // Readers repeat the number of a card that is held against them.
      if (
        currentScreen.state === 'checking' ||
        currentScreen.state === 'challenge' ||
        card === lastCard.current
      )
        return
      lastCard.current = card
      if (currentScreen.state === 'confirm' || currentScreen.state === 'card')
        awaitDecision(client.confirmAttempt({ token: currentScreen.token!, card }), true)
      else awaitDecision(client.startAttempt(card), isCardOnly)
    },
    submitPin(pin) {
      const currentScreen = current.current
      if (currentScreen.state === 'confirm' || currentScreen.state === 'pin')
        awaitDecision(client.confirmAttempt({ token: currentScreen.token!, pin }), true)
    },
    async streamFrames(captureFrame, signal) {
      if (hasFailedCamera || hasCameraFailed.current) void client.reportCamera({ working: true })
      hasCameraFailed.current = false
      for (
        let currentScreen = current.current;
        currentScreen.state === 'challenge' && !signal.aborted;
        currentScreen = current.current
      ) {
        const response = currentScreen.token
          ? client.sendFrame(currentScreen.token, captureFrame())
          : client.startAttempt()
        await Promise.all([
          showResponse(response, Boolean(currentScreen.token)),
          sleep(MIN_FRAME_INTERVAL_MS),
        ])
      }
    },
  }
}
