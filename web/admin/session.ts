import { createContext } from 'preact'
import { useContext } from 'preact/hooks'
import type { Account, Permission, Settings } from '../../src/access-control/index.ts'
import { ApiError, callApi, type HttpMethod, type RequestOptions } from '../shared/api.ts'

export interface Session extends Settings {
  readonly account: Account
  /** Whether the account has `permission`. This only hides controls: the server enforces it. */
  can(permission: Permission): boolean
}

export const SessionContext = createContext<Session | undefined>(undefined)
export const useSession = (): Session => useContext(SessionContext)!

/** The event dispatched on `window` when the server rejects the session. */
export const SESSION_ENDED = 'session-ended'

/** Calls the API with the session cookie, and dispatches `SESSION_ENDED` on HTTP 401. */
export async function callAdminApi<T = void>(
  method: HttpMethod,
  path: string,
  body?: unknown,
  options?: RequestOptions,
): Promise<T> {
  try {
    return await callApi<T>(method, path, { ...options, body })
  } catch (error) {
    if (error instanceof ApiError && error.status === 401) dispatchEvent(new Event(SESSION_ENDED))
    throw error
  }
}
