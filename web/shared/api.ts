/** The HTTP API client. Every failure is an `ApiError` whose message can be shown to the user. */
import type { ErrorResponse } from '../../src/server/index.ts'

export class ApiError extends Error {
  /** 0 when the server could not be reached. */
  readonly status: number
  readonly code: string
  /** The validation error of each invalid field, by its path in the request. */
  readonly fields: Readonly<Record<string, string>>
  /** How a used invitation ended, or `code-required` for a sign-in. */
  readonly outcome?: string

  constructor(
    status: number,
    code: string,
    message: string,
    { fields = {}, outcome }: Partial<ErrorResponse> = {},
  ) {
    super(message)
    this.status = status
    this.code = code
    this.fields = fields
    this.outcome = outcome
  }
}

export interface RequestOptions {
  /** A Blob is sent unchanged, with its own content type. Anything else is sent as JSON. */
  readonly body?: unknown
  readonly bearer?: string
  readonly headers?: Record<string, string>
  readonly signal?: AbortSignal
}

export type HttpMethod = 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE'

export async function callApi<T = void>(
  method: HttpMethod,
  path: string,
  options: RequestOptions = {},
): Promise<T> {
  const { body, bearer, signal } = options
  const headers = new Headers(options.headers)
  const isJson = body !== undefined && !(body instanceof Blob)
  if (isJson) headers.set('Content-Type', 'application/json')
  if (bearer) headers.set('Authorization', `Bearer ${bearer}`)

  let response: Response
  try {
    response = await fetch(path, { method, headers, signal, body: isJson ? JSON.stringify(body) : body })
  } catch (error) {
    if (signal?.aborted) throw error
    throw new ApiError(0, 'unreachable', 'The server cannot be reached. Check the connection and try again.')
  }
  if (response.ok) return response.status === 204 ? (undefined as T) : response.json()

  // A reverse proxy may respond with an error page that is not JSON.
  const errorBody: Partial<ErrorResponse> = await response.json().catch(() => ({}))
  const message = errorBody.message ?? `The server failed (status ${response.status}). Try again.`
  throw new ApiError(response.status, errorBody.error ?? 'failed', message, errorBody)
}

/** Appends `parameters` to `path` as a query string, omitting undefined and empty values. */
export function appendQuery(path: string, parameters: Record<string, string | number | undefined>): string {
  const entries = Object.entries(parameters).filter(([, value]) => value !== undefined && value !== '')
  const query = new URLSearchParams(entries.map(([name, value]) => [name, String(value)])).toString()
  return query ? `${path}${path.includes('?') ? '&' : '?'}${query}` : path
}

export const getErrorMessage = (error: unknown): string =>
  error instanceof Error ? error.message : String(error)
