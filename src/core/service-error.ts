import { InputError } from './errors.ts'

export type ServiceErrorCode =
  'invalid' | 'unauthenticated' | 'forbidden' | 'not-found' | 'conflict' | 'throttled' | 'unavailable'

/** An expected failure of a request. Its message is safe to send to the client. */
export class ServiceError extends InputError {
  readonly code: ServiceErrorCode
  /** Seconds until the request may be retried. */
  readonly retryAfter?: number

  constructor(code: ServiceErrorCode, message: string, retryAfter?: number) {
    super(message)
    this.code = code
    this.retryAfter = retryAfter
  }
}
