import { once } from 'node:events'
import { type IncomingMessage, request } from 'node:http'
import { TLSSocket } from 'node:tls'
import type { z } from 'zod'
import type { Deadline } from './deadline.ts'
import { LockError } from './errors.ts'

const MAX_RESPONSE_LENGTH = 16_384

export interface RelayRequestOptions {
  readonly method?: 'GET' | 'POST'
  readonly headers?: Record<string, string>
  /** Whether to send the relay's own IP address in the Referer header. */
  readonly sendOwnReferer?: boolean
  /** Replaces the usual verification of an HTTPS certificate. It must throw unless it accepts the peer. */
  readonly verifyPeer?: (socket: TLSSocket) => void
  /** Called once connected, just before the request is written. */
  readonly onSend?: () => void
}

export interface RelayResponse {
  readonly status: number
  readonly challenge: string | undefined
  readonly body: string
}

/**
 * Sends one request, with no retry or redirect. `fetch` is unsuitable because `deadline` must be able to
 * reset the socket.
 */
export async function sendRelayRequest(
  url: URL,
  deadline: Deadline,
  options: RelayRequestOptions = {},
): Promise<RelayResponse> {
  const { method = 'GET', sendOwnReferer, verifyPeer, onSend } = options
  const socket = deadline.connect(url, { rejectUnauthorized: !verifyPeer })
  await once(socket, url.protocol === 'https:' ? 'secureConnect' : 'connect')
  if (socket instanceof TLSSocket) verifyPeer?.(socket)
  const relayHost = socket.remoteFamily === 'IPv4' ? socket.remoteAddress : url.host
  const headers = {
    Host: url.host,
    ...(sendOwnReferer && { Referer: `http://${relayHost}/` }),
    ...options.headers,
  }
  deadline.requireRemainingMs()
  onSend?.()
  const response = await new Promise<IncomingMessage>((resolve, reject) => {
    const path = url.pathname + url.search
    request({ method, path, headers, createConnection: () => socket }, resolve)
      .on('error', reject)
      .end()
  })
  let body = ''
  for await (const chunk of response.setEncoding('utf8')) {
    body += chunk
    if (body.length > MAX_RESPONSE_LENGTH)
      throw new LockError("The answer is too long for a relay's. Check the address.")
  }
  return { status: response.statusCode ?? 0, challenge: response.headers['www-authenticate'], body }
}

export function assertSuccess({ status }: RelayResponse): void {
  if (status === 401) throw new LockError('The relay refused the password.')
  if (status === 429) throw new LockError('The relay is turning callers away. Check what else is calling it.')
  if (status >= 300 && status < 400) {
    throw new LockError(
      'The relay redirects requests, as a new Shelly does from http:// to https://. Give its https:// address.',
    )
  }
  if (status !== 200)
    throw new LockError(`The relay answered with HTTP ${status}. Check the device's settings.`)
}

/** Parses the JSON body with `schema`, and throws a LockError with `errorMessage` if it does not match. */
export function parseRelayResponse<T>(
  response: RelayResponse,
  schema: z.ZodType<T>,
  errorMessage: string,
): T {
  assertSuccess(response)
  try {
    return schema.parse(JSON.parse(response.body))
  } catch {
    throw new LockError(errorMessage)
  }
}
