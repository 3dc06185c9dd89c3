/** HTTP Digest authentication for relays, and Basic authentication where it is allowed. */
import { DigestClient } from 'digest-fetch'
import type { Deadline } from './deadline.ts'
import { type RelayRequestOptions, type RelayResponse, sendRelayRequest } from './http.ts'

export interface RelayCredentials {
  readonly url: string
  readonly username?: string
  readonly password?: string
  /** Basic authentication discloses the password to whichever host responds at `url`. */
  readonly allowBasic?: boolean
}

type RequestSigner = (url: URL, options: RelayRequestOptions) => RelayRequestOptions

export const isBasicChallenge = (challenge = ''): boolean => /^Basic\b/i.test(challenge)

/** Returns undefined if the scheme of `challenge` is unsupported or not allowed. */
function createSigner(
  challenge: string,
  { username, password = '', allowBasic }: RelayCredentials,
): RequestSigner | undefined {
  // The algorithm defaults to MD5 when the challenge names none, as ESPHome's does.
  const client = new DigestClient(username, password, {
    algorithm: DigestClient.parse(challenge, 'algorithm'),
  })
  if (isBasicChallenge(challenge) && allowBasic) {
    // digest-fetch's Basic encoder supports only Latin-1.
    const headers = { Authorization: `Basic ${Buffer.from(`${username}:${password}`).toString('base64')}` }
    return (_, options) => ({ ...options, headers })
  }
  if (!/^Digest\b/i.test(challenge)) return undefined
  client.parseAuth(challenge)
  let nonceCount = 0
  return (url, options) => {
    // `nc` must be hexadecimal, and digest-fetch formats a number in decimal.
    Object.assign(client.digest, { nc: (++nonceCount).toString(16) })
    return client.addAuth(url.href, { ...options })
  }
}

/**
 * Caches each relay's last challenge. From firmware 2.0 a Shelly holds only 32 nonces and responds with 429
 * while none is free, so a busy door must reuse its nonce.
 */
export class HttpAuthenticator {
  readonly #signers = new Map<string, RequestSigner | undefined>()

  /** Retries once after a 401. That is safe, because a 401 means that the request was not executed. */
  async sendRequest(
    credentials: RelayCredentials,
    path: string,
    deadline: Deadline,
    options: RelayRequestOptions = {},
  ): Promise<RelayResponse> {
    const { username, password, allowBasic } = credentials
    const url = new URL(path, credentials.url)
    const key = JSON.stringify([url.origin, username, password, allowBasic])
    const send = (): Promise<RelayResponse> =>
      sendRelayRequest(url, deadline, this.#signers.get(key)?.(url, options) ?? options)
    const response = await send()
    // A Shelly counts a stale nonce as a wrong password, and responds with 429 after too many.
    if (response.status === 429) this.#signers.delete(key)
    if (response.status !== 401 || !username) return response
    const signer = createSigner(response.challenge ?? '', credentials)
    this.#signers.set(key, signer)
    return signer ? send() : response
  }
}
