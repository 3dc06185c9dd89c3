import { z } from 'zod'
import type { LockConfigFor, SourceFor } from './config.ts'
import type { Deadline } from './deadline.ts'
import { type DeviceDriver, RELAY_REACHED } from './driver.ts'
import { LockError } from './errors.ts'
import {
  assertSuccess,
  parseRelayResponse,
  type RelayRequestOptions,
  type RelayResponse,
  sendRelayRequest,
} from './http.ts'
import { pollInput } from './poll-input.ts'
import type { UnlockContext, UnlockResult } from './unlock.ts'

/** PulseTime values 1 to 111 are tenths of a second, and values from 112 are seconds plus 100. */
const toPulseTime = (seconds: number): number => (seconds < 12 ? seconds * 10 : seconds + 100)

type TasmotaConfig = LockConfigFor<'tasmota'>

function sendCommand(
  { url, password }: Pick<TasmotaConfig, 'url' | 'password'>,
  deadline: Deadline,
  command: string,
  options?: RelayRequestOptions,
): Promise<RelayResponse> {
  const credentialsQuery = password ? `user=admin&password=${encodeURIComponent(password)}&` : ''
  // Unless SetOption128 is on, Tasmota drops requests whose Referer is not its own IP address or host name.
  return sendRelayRequest(
    new URL(`/cm?${credentialsQuery}cmnd=${encodeURIComponent(command)}`, url),
    deadline,
    {
      sendOwnReferer: true,
      ...options,
    },
  )
}

/** Verifies that the relay is off after a power failure. Read-only. */
async function checkTasmota(config: TasmotaConfig, deadline: Deadline): Promise<void> {
  // PowerOnState 3, the factory default, restores "on" after a power failure, and 5 inverts the pulse.
  parseRelayResponse(
    await sendCommand(config, deadline, 'PowerOnState'),
    z.object({ PowerOnState: z.literal(0) }),
    'The relay did not report PowerOnState 0, so it might not relock. Check its password, and run "PowerOnState 0" in its console.',
  )
}

async function unlockTasmota(config: TasmotaConfig, context: UnlockContext): Promise<UnlockResult> {
  const { seconds, deadline, onSend } = context
  const { relay } = config
  const runCommand = (command: string, options?: RelayRequestOptions): Promise<RelayResponse> =>
    sendCommand(config, deadline, command, options)
  await checkTasmota(config, deadline)
  const pulse = toPulseTime(seconds)
  parseRelayResponse(
    await runCommand(`PulseTime${relay} ${pulse}`),
    z.object({ [`PulseTime${relay}`]: z.object({ Set: z.literal(pulse) }) }),
    `The relay did not accept PulseTime${relay} ${pulse}, so it would not relock. Check its firmware and relay number.`,
  )
  // A single-relay device omits the number. The text for "on" is configurable, as StateText2.
  const names = relay === 1 ? ['POWER1', 'POWER'] : [`POWER${relay}`]
  const errorMessage = `The relay did not report POWER${relay} as on.`
  const states = parseRelayResponse(
    await runCommand(`Power${relay} 1`, { onSend }),
    z.record(z.string(), z.unknown()),
    errorMessage,
  )
  const state = names.map((name) => states[name]).find((value) => typeof value === 'string')
  if (state === undefined) throw new LockError(errorMessage)
  if (state !== 'ON')
    parseRelayResponse(
      await runCommand('StateText2'),
      z.object({ StateText2: z.literal(state) }),
      errorMessage,
    )
  return { outcome: 'confirmed', detail: `The Tasmota relay switched on for ${seconds} s.` }
}

async function readSwitch(source: SourceFor<'tasmota'>, deadline: Deadline): Promise<boolean> {
  const name = `Switch${source.input}`
  const { StatusSNS: sensors } = parseRelayResponse(
    await sendCommand(source, deadline, 'Status 10'),
    z.object({ StatusSNS: z.object({ [name]: z.enum(['ON', 'OFF']) }) }),
    `The relay did not report ${name} as ON or OFF. Check its password, its GPIO settings, and that SwitchText and StateText have their defaults.`,
  )
  return sensors[name] === 'ON'
}

export const tasmotaDriver: DeviceDriver<TasmotaConfig, SourceFor<'tasmota'>> = {
  check: (config, deadline) => checkTasmota(config, deadline).then(() => RELAY_REACHED),
  unlock: unlockTasmota,
  async lock(config, deadline) {
    assertSuccess(await sendCommand(config, deadline, `Power${config.relay} 0`))
    return 'sent'
  },
  watch: (source, listener) => pollInput((deadline) => readSwitch(source, deadline), listener),
}
