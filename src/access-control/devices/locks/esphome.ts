import { z } from 'zod'
import type { LockConfigFor } from './config.ts'
import { Deadline } from './deadline.ts'
import { type DeviceDriver, type InputListener, RELAY_REACHED } from './driver.ts'
import { formatLockError, LockError } from './errors.ts'
import { type HttpAuthenticator, isBasicChallenge } from './http-auth.ts'
import { assertSuccess, parseRelayResponse, type RelayRequestOptions, type RelayResponse } from './http.ts'
import { pollInput } from './poll-input.ts'
import type { UnlockContext, UnlockResult } from './unlock.ts'

type EspHomeConfig = LockConfigFor<'esphome'>

type EntityDomain = 'lock' | 'binary_sensor'

const entitySchema = z.object({ state: z.string() })

const RELOCK_TIMEOUT_MS = 2000
/** Unlike an unlock, a lock request is safe to repeat. */
const RELOCK_RETRY_DELAYS_MS = [1000, 3000, 10_000, 30_000]

/** Called when the first lock request after an unlock of the door fails. */
export type RelockFailureHandler = (doorId: string, detail: string) => void

interface PendingRelock {
  readonly device: EspHomeConfig
  readonly doorId: string
  readonly path: string
  readonly failureCount: number
}

/**
 * The paths that the entity `name` may have. Firmware before 2026.1 addresses it by its object id (`front_door`), and
 * from 2026.7 by its name (`Front Door`). A sub-device's name comes first.
 */
function listEntityPaths(domain: EntityDomain, name: string): string[] {
  const parts = name.split('/')
  const entity = parts.pop()!
  const objectId = entity.toLowerCase().replace(/[^a-z\d_-]/g, '_')
  const title = entity.replaceAll('_', ' ').replace(/\b[a-z]/g, (letter) => letter.toUpperCase())
  return [...new Set([entity, objectId, title])].map(
    (form) => `/${domain}/${[...parts, form].map(encodeURIComponent).join('/')}`,
  )
}

/**
 * ESPHome's unlock takes no duration, and its API does not expose whether it relocks automatically. Every
 * unlock is therefore followed by a lock request.
 */
export class EspHome implements DeviceDriver<EspHomeConfig, EspHomeConfig> {
  private readonly pendingRelocks = new Map<string, PendingRelock & { timer: NodeJS.Timeout }>()
  private readonly clock: () => number
  private readonly authenticator: HttpAuthenticator
  private readonly onRelockFailure: RelockFailureHandler
  private isClosed = false

  constructor(clock: () => number, authenticator: HttpAuthenticator, onRelockFailure: RelockFailureHandler) {
    this.clock = clock
    this.authenticator = authenticator
    this.onRelockFailure = onRelockFailure
  }

  async check(device: EspHomeConfig, deadline: Deadline): Promise<string> {
    await this.findEntity('lock', device, deadline)
    return RELAY_REACHED
  }

  async unlock(device: EspHomeConfig, context: UnlockContext): Promise<UnlockResult> {
    const { deadline, doorId, seconds } = context
    // A hung device accepts connections and executes their requests later, so require a response first.
    const path = await this.findEntity('lock', device, deadline)
    const onSend = (): void => {
      context.onSend()
      this.scheduleRelock({ device, doorId, path, failureCount: 0 }, seconds * 1000)
    }
    assertSuccess(await this.sendRequest(device, `${path}/unlock`, deadline, { method: 'POST', onSend }))
    return {
      outcome: 'sent',
      detail: 'ESPHome scheduled the unlock. It does not say whether the lock moved.',
    }
  }

  async lock(device: EspHomeConfig, deadline: Deadline): Promise<'sent'> {
    const path = await this.findEntity('lock', device, deadline)
    assertSuccess(await this.sendRequest(device, `${path}/lock`, deadline, { method: 'POST' }))
    return 'sent'
  }

  watch(device: EspHomeConfig, listener: InputListener): Disposable {
    let path: string | undefined
    return pollInput(async (deadline) => {
      path ??= await this.findEntity('binary_sensor', device, deadline)
      const response = await this.sendRequest(device, path, deadline, {})
      // A firmware update can change the path.
      if (response.status === 404) path = undefined
      const schema = z.object({ state: z.enum(['ON', 'OFF']) })
      return parseRelayResponse(response, schema, 'The binary sensor is neither ON nor OFF.').state === 'ON'
    }, listener)
  }

  async close(): Promise<void> {
    this.isClosed = true
    await Promise.all([...this.pendingRelocks.keys()].map((key) => this.relock(key)))
  }

  /** Verifies that the entity exists, and returns its path. Read-only. */
  private async findEntity(domain: EntityDomain, device: EspHomeConfig, deadline: Deadline): Promise<string> {
    const domainName = domain.replace('_', ' ')
    for (const path of listEntityPaths(domain, device.name)) {
      const response = await this.sendRequest(device, path, deadline, {})
      if (response.status === 404) continue
      parseRelayResponse(response, entitySchema, `The answer is not that of an ESPHome ${domainName}.`)
      return path
    }
    throw new LockError(
      `The device has no ${domainName} of that name. Give the name in its configuration, after <device>/ for a sub-device.`,
    )
  }

  private async sendRequest(
    device: EspHomeConfig,
    path: string,
    deadline: Deadline,
    options: RelayRequestOptions,
  ): Promise<RelayResponse> {
    const response = await this.authenticator.sendRequest(device, path, deadline, options)
    if (response.status === 401 && isBasicChallenge(response.challenge) && !device.allowBasic) {
      throw new LockError(
        'The device asks for basic sign-in, which would expose the password. Set "type: digest" under its web_server auth, or allow basic sign-in in this lock\'s settings.',
      )
    }
    return response
  }

  private scheduleRelock(relock: PendingRelock, delayMs: number): void {
    const key = new URL(relock.path, relock.device.url).href
    clearTimeout(this.pendingRelocks.get(key)?.timer)
    this.pendingRelocks.set(key, { ...relock, timer: setTimeout(() => void this.relock(key), delayMs) })
  }

  private async relock(key: string): Promise<void> {
    const { timer, ...relock } = this.pendingRelocks.get(key)!
    const { device, doorId, path, failureCount } = relock
    this.pendingRelocks.delete(key)
    clearTimeout(timer)
    try {
      await Deadline.run(this.clock, this.clock() + RELOCK_TIMEOUT_MS, async (deadline) =>
        assertSuccess(await this.sendRequest(device, `${path}/lock`, deadline, { method: 'POST' })),
      )
    } catch (error) {
      if (failureCount === 0)
        this.onRelockFailure(doorId, `${formatLockError(error)} The door may still be unlocked.`)
      // A newer unlock has scheduled its own relock.
      if (!this.isClosed && !this.pendingRelocks.has(key) && failureCount < RELOCK_RETRY_DELAYS_MS.length)
        this.scheduleRelock(
          { ...relock, failureCount: failureCount + 1 },
          RELOCK_RETRY_DELAYS_MS[failureCount],
        )
    }
  }
}
