import { Mutex } from 'async-mutex'
import { reportCondition } from '../../alarms/alarms.ts'
import type { Site } from '../../context.ts'
import type { DeviceState } from '../door-state.ts'
import type { InputMessage } from '../locks/driver.ts'
import type { LockController } from '../locks/index.ts'
import { checkHeldOpen, type Observation, STUCK_BUTTON_MS } from './contacts.ts'
import type { ConfiguredDevice } from './devices.ts'
import { MAX_MESSAGE_AGE_MS, parseLevel, parseReaderMessage } from './messages.ts'
import { expirePendingCard, handleReaderMessage } from './reader.ts'

/** A device that is unreachable for less than this raises no alarm. */
const FAULT_DELAY_MS = 10_000
/** A reader's messages beyond this many unprocessed ones are dropped, so that a faulty one cannot delay other doors. */
const MAX_PENDING_MESSAGES = 8
const FORMAT_FAULT = 'Its latest message is not in a supported format.'
const STUCK_FAULT = `It has been pressed for more than ${STUCK_BUTTON_MS / 60_000} minutes.`
const RETAINED_FAULT = 'Its latest message was retained, so it was ignored. Turn "retain" off on the bridge.'
const CLOCK_FAULT = `Its latest message was dated over ${MAX_MESSAGE_AGE_MS / 1000} s from now, so it was ignored. Check its clock.`

export interface DeviceServices {
  readonly locks: Pick<LockController, 'unlock' | 'lock' | 'test' | 'watch' | 'publishEvent'>
  readonly onError?: (error: unknown) => void
}

/** The connection to one contact, exit button or reader. */
export class DeviceWatcher {
  readonly device: ConfiguredDevice
  readonly #site: Site
  readonly #services: DeviceServices
  readonly #onObservation: (observation: Observation) => void
  readonly #connection: Disposable
  readonly #readerMutex = new Mutex()
  #pendingCount = 0
  /** Undefined until the first connection succeeds or fails. */
  #fault?: { detail: string; since: number } | null
  /** What is wrong with the latest message. */
  #messageFault?: string

  constructor(
    site: Site,
    services: DeviceServices,
    device: ConfiguredDevice,
    onObservation: (observation: Observation) => void,
  ) {
    this.device = device
    this.#site = site
    this.#services = services
    this.#onObservation = onObservation
    const isReader = device.kind === 'reader'
    this.#connection = services.locks.watch(device.source, {
      retainAsPublished: isReader,
      onMessage: (message) => (isReader ? this.#handleCard(message) : this.#handleLevel(message)),
      onFault: (detail) => {
        this.#fault = detail === null ? null : (this.#fault ?? { detail, since: site.clock() })
      },
    })
  }

  /** Raises and clears the alarms that depend on elapsed time. An idle device causes no query. Only the leader calls it. */
  async checkTimers(state: Partial<DeviceState>, hasFaultAlarm: boolean): Promise<void> {
    const [site, { id, doorId, kind, name }] = [this.#site, this.device]
    if (kind === 'contact' && state.active) await checkHeldOpen(site, this.device)
    if (state.pendingCard) await expirePendingCard(site, this.device)
    if (this.#fault === undefined || (this.#fault && site.clock() - this.#fault.since < FAULT_DELAY_MS))
      return
    const isStuck =
      kind === 'exit-button' && state.active && site.clock() - state.changedAt! > STUCK_BUTTON_MS
    const fault = this.#fault?.detail ?? this.#messageFault ?? (isStuck ? STUCK_FAULT : undefined)
    if (hasFaultAlarm !== (fault !== undefined))
      await reportCondition(
        site,
        { kind: 'device-fault', subject: id, doorId, detail: `${name}: ${fault}` },
        !hasFaultAlarm,
      )
  }

  async close(): Promise<void> {
    this.#connection[Symbol.dispose]()
    await this.#readerMutex.runExclusive(() => {})
  }

  #handleLevel({ payload, isRetained }: InputMessage): void {
    // An empty payload deletes a retained message.
    if (payload === '') return
    const [device, at, parsed] = [this.device, this.#site.clock(), parseLevel(payload)]
    const isSupported = parsed && !(parsed.level === 'pulse' && device.kind === 'contact')
    this.#messageFault = isSupported ? undefined : FORMAT_FAULT
    if (!isSupported) return
    const level =
      device.inverted && parsed.level !== 'pulse' ? (parsed.level === 'on' ? 'off' : 'on') : parsed.level
    // A stale press must not mask a forced door. A contact's late report is still the best knowledge of the door.
    const isStale = device.kind === 'exit-button' && Math.abs(at - (parsed.at ?? at)) > MAX_MESSAGE_AGE_MS
    this.#onObservation({ device, level, at, isRetained: isRetained || isStale })
  }

  #handleCard({ payload, isRetained, reply }: InputMessage): void {
    if (payload === '') return
    const message = parseReaderMessage(payload)
    const isStale = message && Math.abs(this.#site.clock() - message.at) > MAX_MESSAGE_AGE_MS
    this.#messageFault = !message
      ? FORMAT_FAULT
      : isRetained
        ? RETAINED_FAULT
        : isStale
          ? CLOCK_FAULT
          : undefined
    if (!message || this.#pendingCount >= MAX_PENDING_MESSAGES) return
    this.#pendingCount++
    void this.#readerMutex
      .runExclusive(() => handleReaderMessage(this.#site, this.#services, this.device, message, isRetained))
      .then((result) => result && reply?.(JSON.stringify({ id: message.id, result })))
      .catch((error: unknown) => this.#services.onError?.(error))
      .finally(() => this.#pendingCount--)
  }
}
