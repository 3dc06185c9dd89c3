/** A controller's HTTP requests to its server. */
import type { z } from 'zod'
import { InputError, quote, ServiceError, type ServiceErrorCode } from '../../../core/index.ts'
import { isLoopback } from '../../../platform/node/index.ts'

const REQUEST_TIMEOUT_MS = 10_000
const CODE_BY_STATUS: Record<number, ServiceErrorCode> = {
  400: 'invalid',
  401: 'unauthenticated',
  409: 'conflict',
}

/** Returns the origin of `text`. Throws unless it is HTTPS or on this machine. */
export function parseServerUrl(text: string): string {
  const url = URL.parse(text)
  if (!url || !/^https?:$/.test(url.protocol))
    throw new InputError(
      `The server's address is ${quote(text)}. Give one such as https://doors.example.org.`,
    )
  if (url.protocol === 'http:' && !isLoopback(url.hostname.replace(/[[\]]/g, '')))
    throw new InputError(
      `${quote(text)} would send the controller's keys over the network unencrypted. Use the server's https:// address.`,
    )
  return url.origin
}

export interface ServerRequest<Result> {
  readonly url: string
  readonly body: unknown
  readonly schema: z.ZodType<Result>
  readonly credential?: string
  readonly signal?: AbortSignal
}

/** Throws a `ServiceError`: the server's own if it refused the request, and otherwise `unavailable`. */
export async function postToServer<Result>({
  url,
  body,
  schema,
  credential,
  signal,
}: ServerRequest<Result>): Promise<Result> {
  const createUnavailableError = (cause: string): ServiceError =>
    new ServiceError('unavailable', `Cannot reach the server at ${new URL(url).origin}: ${cause.trim()}`)
  const response = await fetch(url, {
    method: 'POST',
    headers: {
      'content-type': 'application/json',
      ...(credential && { authorization: `Bearer ${credential}` }),
    },
    body: JSON.stringify(body),
    redirect: 'error',
    signal: AbortSignal.any([AbortSignal.timeout(REQUEST_TIMEOUT_MS), ...(signal ? [signal] : [])]),
  }).catch((error: Error) => {
    const cause = (error.cause ?? error) as NodeJS.ErrnoException
    const hint = /certificate/i.test(cause.message)
      ? '. For a private authority, set NODE_EXTRA_CA_CERTS to its certificate.'
      : ''
    throw createUnavailableError((cause.message || String(cause.code)) + hint)
  })
  const json = await response.json().catch(() => undefined)
  const code = CODE_BY_STATUS[response.status]
  // A proxy's own 401 has no such body, and must not count as a revocation.
  if (code !== undefined && json?.error === code) throw new ServiceError(code, String(json.message))
  const { data, success } = schema.safeParse(json)
  if (response.ok && success) return data
  throw createUnavailableError(
    `its answer (HTTP ${response.status}) is not the expected one. ${json?.message ?? ''}`,
  )
}
