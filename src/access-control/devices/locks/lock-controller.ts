import type { LockConfig, LockConfigFor, Source, SourceFor } from './config.ts'
import { Deadline } from './deadline.ts'
import type { DeviceDriver, InputListener } from './driver.ts'
import { formatLockError } from './errors.ts'
import { EspHome, type RelockFailureHandler } from './esphome.ts'
import { HomeAssistant } from './home-assistant.ts'
import { HttpAuthenticator } from './http-auth.ts'
import { mqttDriver } from './mqtt.ts'
import { createShellyDriver } from './shelly.ts'
import { tasmotaDriver } from './tasmota.ts'
import {
  type DoorEvent,
  type DoorWithLock,
  type LockTestResult,
  UNLOCK_LIFETIME_MS,
  type UnlockCommand,
  type UnlockResult,
} from './unlock.ts'

/** Sending stops this long before a command's `expiresAt`, to allow for network latency. */
const EXPIRY_MARGIN_MS = 250
const MAX_UNLOCK_SECONDS = 3600

type Drivers = { readonly [Kind in Source['kind']]: DeviceDriver<LockConfigFor<Kind>, SourceFor<Kind>> }

const createFailure = (detail: string): UnlockResult => ({ outcome: 'failed', detail })

/** Controls every door's lock, and watches its inputs. Failures of a lock or broker are returned as results, never thrown. */
export class LockController {
  private readonly homeAssistant: HomeAssistant
  private readonly espHome: EspHome
  private readonly drivers: Drivers
  private readonly recentUnlocks = new Map<string, { expiresAt: number; result: Promise<UnlockResult> }>()
  private closed = false
  private readonly clock: () => number

  constructor(clock: () => number = Date.now, onRelockFailure: RelockFailureHandler = () => {}) {
    this.clock = clock
    this.homeAssistant = new HomeAssistant(clock)
    const authenticator = new HttpAuthenticator()
    this.espHome = new EspHome(clock, authenticator, onRelockFailure)
    this.drivers = {
      mqtt: mqttDriver,
      shelly: createShellyDriver(authenticator),
      tasmota: tasmotaDriver,
      esphome: this.espHome,
    }
  }

  /**
   * Call with all of the site's doors, at startup and after any change. Omitted doors are removed from Home
   * Assistant.
   */
  async syncDoors(doors: readonly DoorWithLock[]): Promise<void> {
    if (this.closed) return
    // Preload the MQTT client, so that the first unlock does not wait for the import.
    const loading = doors.some(({ config }) => config.kind === 'mqtt') && import('mqtt')
    await Promise.all([loading, this.homeAssistant.syncDoors(doors)])
  }

  /** Sends `command` at most once, and resolves before its `expiresAt`. */
  async unlock(command: UnlockCommand): Promise<UnlockResult> {
    const { id, seconds, expiresAt } = command
    const now = this.clock()
    for (const [recentId, unlock] of this.recentUnlocks)
      if (unlock.expiresAt <= now) this.recentUnlocks.delete(recentId)
    if (this.closed) return createFailure('The server is stopping. No unlock was sent.')
    if (this.recentUnlocks.has(id))
      return createFailure('This unlock was tried already, and is not repeated.')
    if (!(expiresAt - EXPIRY_MARGIN_MS > now))
      return createFailure('The unlock expired before it could be sent.')
    // Relays treat a duration of 0 as unlimited.
    if (!Number.isInteger(seconds) || seconds < 1 || seconds > MAX_UNLOCK_SECONDS) {
      return createFailure(
        `An unlock lasts 1 to ${MAX_UNLOCK_SECONDS} whole seconds, not ${seconds}. No unlock was sent.`,
      )
    }
    const result = this.sendUnlock(command)
    this.recentUnlocks.set(id, { expiresAt, result })
    return result
  }

  /**
   * Runs the read-only checks that precede an unlock, under the same timeout. It changes no state on the
   * device.
   */
  async test(config: LockConfig): Promise<LockTestResult> {
    if (config.kind === 'simulated') return { outcome: 'simulated', detail: 'The lock is simulated.' }
    try {
      const detail = await this.runWithTimeout((deadline) => this.getDriver(config).check(config, deadline))
      return { outcome: 'reached', detail: `${detail} Nothing was unlocked.` }
    } catch (error) {
      return { outcome: 'failed', detail: formatLockError(error) }
    }
  }

  /** Ends an unlock early. If that fails, the lock's own timer still ends it. */
  async lock({ id, config }: Omit<DoorWithLock, 'name'>): Promise<UnlockResult['outcome']> {
    if (config.kind === 'simulated') return 'simulated'
    return this.runWithTimeout((deadline) => this.getDriver(config).lock(config, deadline, id)).catch(
      () => 'failed',
    )
  }

  /** Reports a contact, an exit button or a reader to `listener` until the result is disposed. */
  watch(source: Source, listener: InputListener): Disposable {
    return this.getDriver(source).watch(source, listener)
  }

  /** Publishes `event` to Home Assistant. The message never identifies a person. */
  async publishEvent(door: DoorWithLock, event: DoorEvent): Promise<void> {
    if (!this.closed) await this.homeAssistant.publishEvent(door, event)
  }

  async close(): Promise<void> {
    this.closed = true
    await Promise.all(this.recentUnlocks.values().map(({ result }) => result))
    await Promise.all([this.homeAssistant.close(), this.espHome.close()])
  }

  private async sendUnlock({ config, ...command }: UnlockCommand): Promise<UnlockResult> {
    if (config.kind === 'simulated')
      return { outcome: 'simulated', detail: 'The lock is simulated. No real door was unlocked.' }
    let sent = false
    const onSend = (): void => {
      sent = true
    }
    try {
      return await Deadline.run(this.clock, command.expiresAt - EXPIRY_MARGIN_MS, (deadline) =>
        this.getDriver(config).unlock(config, { ...command, deadline, onSend }),
      )
    } catch (error) {
      const deliveryNote = sent
        ? 'The unlock was sent once, and may have been carried out.'
        : 'No unlock was sent.'
      return createFailure(`${formatLockError(error)} ${deliveryNote}`)
    }
  }

  private getDriver({ kind }: Pick<Source, 'kind'>): DeviceDriver<LockConfig, Source> {
    return this.drivers[kind]
  }

  private runWithTimeout<T>(work: (deadline: Deadline) => Promise<T>): Promise<T> {
    return Deadline.run(this.clock, this.clock() + UNLOCK_LIFETIME_MS - EXPIRY_MARGIN_MS, work)
  }
}
