/** The kiosk's API client. */
import type { AttemptStep, CameraReport, ConfirmAttemptInput } from '../../src/access-control/index.ts'
import type { KioskView } from '../../src/server/index.ts'
import { ApiError, callApi, type HttpMethod, type RequestOptions } from '../shared/api.ts'

/** A request that takes longer than this counts as an unreachable server. */
const REQUEST_TIMEOUT_MS = 20_000

export interface KioskClient {
  getDoor(): Promise<KioskView>
  startAttempt(card?: string): Promise<AttemptStep>
  sendFrame(token: string, frame: Blob): Promise<AttemptStep>
  confirmAttempt(confirmation: ConfirmAttemptInput): Promise<AttemptStep>
  /** Never rejects: the next failure or attempt reports again. */
  reportCamera(report: CameraReport): Promise<unknown>
}

/** Creates a client that never retries a request, because a late unlock is worse than none. */
export function createKioskClient(bearer: string, onRevoked: () => void): KioskClient {
  async function callKioskApi<T>(method: HttpMethod, path: string, options?: RequestOptions): Promise<T> {
    const signal = AbortSignal.timeout(REQUEST_TIMEOUT_MS)
    try {
      return await callApi<T>(method, `/api/kiosk${path}`, { ...options, bearer, signal })
    } catch (error) {
      if (!(error instanceof ApiError)) throw new ApiError(0, 'unreachable', 'The server did not answer.')
      // The error code, unlike the HTTP status, shows that the rejection came from this server and not from a
      // proxy.
      if (error.code === 'unauthenticated') onRevoked()
      throw error
    }
  }
  return {
    getDoor: () => callKioskApi('GET', ''),
    startAttempt: (card) => callKioskApi('POST', '/attempts', { body: { card } }),
    sendFrame: (token, body) =>
      callKioskApi('POST', '/attempts/frame', { body, headers: { 'X-Attempt-Token': token } }),
    confirmAttempt: (body) => callKioskApi('POST', '/attempts/confirm', { body }),
    reportCamera: (body) => callKioskApi('PUT', '/camera', { body }).catch(() => undefined),
  }
}
