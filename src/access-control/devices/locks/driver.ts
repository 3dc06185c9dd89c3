import type { Deadline } from './deadline.ts'
import type { UnlockContext, UnlockResult } from './unlock.ts'

/** A message from a contact, an exit button or a reader. */
export interface InputMessage {
  readonly payload: string
  /** Whether it reports an earlier state, not a change: a retained message, or the first reading of a polled input. */
  readonly isRetained: boolean
  /** Publishes `payload` to the device, if the transport allows that. */
  readonly reply?: (payload: string) => void
}

export interface InputListener {
  /** Also marks as retained a message that was published with that flag while the subscription existed. */
  readonly retainAsPublished?: boolean
  onMessage(message: InputMessage): void
  /** Called with the reason when the device becomes unreachable, and with null when it is reachable. */
  onFault(detail: string | null): void
}

/** One family of devices: its locks, configured by `Lock`, and its inputs, configured by `Source`. */
export interface DeviceDriver<Lock, Source> {
  /** Read-only. Throws unless an unlock could be sent, and otherwise describes the response. */
  check(config: Lock, deadline: Deadline): Promise<string>
  unlock(config: Lock, context: UnlockContext): Promise<UnlockResult>
  /** Ends an unlock early. It is idempotent. */
  lock(config: Lock, deadline: Deadline, doorId: string): Promise<'confirmed' | 'sent'>
  /** Reports the input to `listener`, and reconnects, until the result is disposed. */
  watch(source: Source, listener: InputListener): Disposable
}

export const RELAY_REACHED = 'The relay answered.'
