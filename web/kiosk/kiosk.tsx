import type { VNode } from 'preact'
import { useEffect, useMemo, useState } from 'preact/hooks'
import type { KioskView } from '../../src/server/index.ts'
import { ApiError } from '../shared/api.ts'
import { Button } from '../shared/button.tsx'
import { Badge } from '../shared/status.tsx'
import { createKioskClient, type KioskClient } from './client.ts'
import { AttemptScreen, LockdownScreen, OfflineScreen } from './screens.tsx'
import { useSound } from './sound.ts'
import { useAttempt } from './use-attempt.ts'
import { useCameraProbe } from './use-camera-probe.ts'
import { useCardReader } from './use-keys.ts'
import { useWakeLock } from './use-wake-lock.ts'

/**
 * The interval at which the kiosk polls its door. Polling is how an idle kiosk detects a revocation or an
 * outage.
 */
const POLL_INTERVAL_MS = 5000

interface DoorStatus {
  readonly view?: KioskView
  /** Why the latest poll failed. */
  readonly error?: ApiError
}

function useDoor(client: KioskClient): DoorStatus {
  const [state, setState] = useState<DoorStatus>({})
  useEffect(() => {
    let [timer, stopped] = [0, false]
    async function poll(): Promise<void> {
      const result = await client.getDoor().catch((error: ApiError) => error)
      if (stopped) return
      setState((previous) => (result instanceof ApiError ? { ...previous, error: result } : { view: result }))
      timer = window.setTimeout(poll, POLL_INTERVAL_MS)
    }
    void poll()
    return () => {
      stopped = true
      clearTimeout(timer)
    }
  }, [client])
  return state
}

export function Kiosk({ credential, onRevoked }: { credential: string; onRevoked: () => void }): VNode {
  const client = useMemo(() => createKioskClient(credential, onRevoked), [credential])
  const { view, error } = useDoor(client)
  const attempt = useAttempt(client, Boolean(view?.door.failedCameras), view?.activeMode === 'card-only')
  const { screen } = attempt
  useCardReader(['confirm', 'card', 'pin'].includes(screen.state), attempt.submitCard)
  useWakeLock()
  useSound(screen)
  useCameraProbe(client, Boolean(view?.isFallbackActive))

  const isIdle = screen.state === 'idle'
  const blockedScreen = error ? <OfflineScreen error={error} /> : view?.lockdown && <LockdownScreen />
  const isSimulatedOpen = screen.state === 'granted' && screen.lock === 'simulated'
  return (
    <div class="kiosk" data-state={screen.state}>
      <header>
        <strong>{view?.door.name}</strong>
        {(isSimulatedOpen || view?.simulated) && (
          <Badge tone={isSimulatedOpen ? 'good' : 'neutral'}>
            Simulated lock: {isSimulatedOpen ? 'open' : 'locked'}
          </Badge>
        )}
      </header>
      <main>{(isIdle && blockedScreen) || <AttemptScreen attempt={attempt} view={view} />}</main>
      <footer>
        <span>
          {screen.state === 'challenge' ? 'The camera is on.' : 'The camera is off.'} No pictures are kept.
        </span>
        {isIdle && document.fullscreenEnabled && (
          <Button kind="quiet" onClick={() => document.documentElement.requestFullscreen()}>
            Full screen
          </Button>
        )}
      </footer>
    </div>
  )
}
