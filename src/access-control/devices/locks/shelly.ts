import { setTimeout as sleep } from 'node:timers/promises'
import type { TLSSocket } from 'node:tls'
import { z } from 'zod'
import type { LockConfigFor, SourceFor } from './config.ts'
import type { Deadline } from './deadline.ts'
import { type DeviceDriver, RELAY_REACHED } from './driver.ts'
import { LockError } from './errors.ts'
import { HttpAuthenticator } from './http-auth.ts'
import { parseRelayResponse, type RelayRequestOptions, type RelayResponse } from './http.ts'
import { pollInput } from './poll-input.ts'
import type { UnlockContext, UnlockResult } from './unlock.ts'

const UNRECOGNIZED_RESPONSE = 'The answer is not that of a Shelly switch of generation 2 or later.'
/** How long a Shelly with no free nonce responds with 429. */
const THROTTLE_MS = 2050

const settingsSchema = z.object({ initial_state: z.string(), auto_on: z.boolean().optional() })

type ShellyConfig = LockConfigFor<'shelly'>
type RpcCall = (method: string, extraQuery?: string, options?: RelayRequestOptions) => Promise<RelayResponse>

/** A Shelly's own certificate is from its maker's authority, and names no address, so it can only be pinned. */
function verifyCertificate(socket: TLSSocket, pinnedFingerprint?: string): void {
  const { fingerprint256 } = socket.getPeerCertificate()
  const normalize = (fingerprint: string): string => fingerprint.replaceAll(':', '').toUpperCase()
  if (pinnedFingerprint ? normalize(pinnedFingerprint) === normalize(fingerprint256) : socket.authorized)
    return
  throw new LockError(
    `The certificate is ${pinnedFingerprint ? 'not the pinned one' : 'from no trusted authority'}. ` +
      `If this is your Shelly, save its fingerprint in its settings: ${fingerprint256}.`,
  )
}

function createRpcClient(
  relay: ShellyConfig | SourceFor<'shelly'>,
  deadline: Deadline,
  authenticator: HttpAuthenticator,
): RpcCall {
  if (relay.fingerprint && new URL(relay.url).protocol !== 'https:')
    throw new LockError('A certificate fingerprint needs an https:// address.')
  const credentials = { ...relay, username: relay.password ? 'admin' : undefined }
  const [component, id] = 'channel' in relay ? ['Switch', relay.channel] : ['Input', relay.input]
  return (method, extraQuery = '', options) =>
    authenticator.sendRequest(credentials, `/rpc/${component}.${method}?id=${id}${extraQuery}`, deadline, {
      ...options,
      verifyPeer: (socket) => verifyCertificate(socket, relay.fingerprint),
    })
}

/** Verifies that the switch cannot turn on by itself. Read-only. */
async function checkShelly(
  relay: ShellyConfig,
  deadline: Deadline,
  authenticator: HttpAuthenticator,
): Promise<void> {
  const call = createRpcClient(relay, deadline, authenticator)
  let configResponse = await call('GetConfig')
  if (configResponse.status === 429 && deadline.requireRemainingMs() > THROTTLE_MS)
    configResponse = await sleep(THROTTLE_MS).then(() => call('GetConfig'))
  const settings = parseRelayResponse(configResponse, settingsSchema, UNRECOGNIZED_RESPONSE)
  if (settings.initial_state !== 'off') {
    throw new LockError('A power cut could leave this door unlocked. Set the Shelly to turn off at power-on.')
  }
  if (settings.auto_on) {
    throw new LockError('The Shelly would unlock this door again by itself. Turn its "auto on" timer off.')
  }
}

async function unlockShelly(
  relay: ShellyConfig,
  context: UnlockContext,
  authenticator: HttpAuthenticator,
): Promise<UnlockResult> {
  const { seconds, deadline, onSend } = context
  await checkShelly(relay, deadline, authenticator)
  const call = createRpcClient(relay, deadline, authenticator)
  const response = await call('Set', `&on=true&toggle_after=${seconds}`, { onSend })
  parseRelayResponse(response, z.object({ was_on: z.boolean() }), UNRECOGNIZED_RESPONSE)
  return { outcome: 'confirmed', detail: `The Shelly switched on for ${seconds} s.` }
}

export function createShellyDriver(
  authenticator: HttpAuthenticator,
): DeviceDriver<ShellyConfig, SourceFor<'shelly'>> {
  return {
    check: (relay, deadline) => checkShelly(relay, deadline, authenticator).then(() => RELAY_REACHED),
    unlock: (relay, context) => unlockShelly(relay, context, authenticator),
    async lock(relay, deadline) {
      const response = await createRpcClient(relay, deadline, authenticator)('Set', '&on=false')
      parseRelayResponse(response, z.object({ was_on: z.boolean() }), UNRECOGNIZED_RESPONSE)
      return 'confirmed'
    },
    watch(source, listener) {
      // A nonce of its own, because concurrent requests could deliver their nonce counts out of order.
      const inputAuthenticator = new HttpAuthenticator()
      return pollInput(async (deadline) => {
        const response = await createRpcClient(source, deadline, inputAuthenticator)('GetStatus')
        const errorMessage = `Input ${source.input} reports no state. Set its type to "switch" on the Shelly.`
        return parseRelayResponse(response, z.object({ state: z.boolean() }), errorMessage).state
      }, listener)
    },
  }
}
