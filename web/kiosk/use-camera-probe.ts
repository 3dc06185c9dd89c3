import { useEffect } from 'preact/hooks'
import { openCamera } from '../shared/camera.ts'
import type { KioskClient } from './client.ts'

const PROBE_INTERVAL_MS = 30_000
const PROBE_TIMEOUT_MS = 10_000

/**
 * While `isEnabled`, periodically opens the camera and reports if it works. No attempt uses the camera while the door
 * falls back to card and PIN, so nothing else would end the fallback.
 */
export function useCameraProbe(client: KioskClient, isEnabled: boolean): void {
  useEffect(() => {
    if (!isEnabled) return undefined
    async function probeCamera(): Promise<void> {
      const controller = new AbortController()
      const video = Object.assign(document.createElement('video'), { muted: true, playsInline: true })
      const signal = AbortSignal.any([controller.signal, AbortSignal.timeout(PROBE_TIMEOUT_MS)])
      const isWorking = await openCamera(video, signal).then(Boolean, () => false)
      controller.abort()
      if (isWorking) await client.reportCamera({ working: true })
    }
    const timer = setInterval(probeCamera, PROBE_INTERVAL_MS)
    return () => clearInterval(timer)
  }, [client, isEnabled])
}
