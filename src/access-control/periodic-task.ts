/** Runs `callback` at an interval and on demand, never concurrently. Of consecutive failures, only the first is reported. */
export class PeriodicTask {
  readonly #intervalMs: number
  readonly #callback: () => Promise<unknown>
  readonly #onError?: (error: unknown) => void
  #timer?: NodeJS.Timeout
  #running?: Promise<void>
  #isRequested = false
  #isFailing = false

  constructor(intervalMs: number, callback: () => Promise<unknown>, onError?: (error: unknown) => void) {
    this.#intervalMs = intervalMs
    this.#callback = callback
    this.#onError = onError
  }

  start(): void {
    this.#timer = setInterval(() => this.#running ?? this.trigger(), this.#intervalMs)
    this.trigger()
  }

  /** Runs the task now, or again after the current run. Does nothing unless it is started. */
  trigger(): void {
    if (!this.#timer) return
    this.#isRequested = true
    this.#running ??= this.#run()
  }

  async stop(): Promise<void> {
    clearInterval(this.#timer)
    this.#timer = undefined
    await this.#running
  }

  async #run(): Promise<void> {
    while (this.#isRequested && this.#timer) {
      this.#isRequested = false
      this.#isFailing = await Promise.try(this.#callback).then(
        () => false,
        (error: unknown) => {
          if (!this.#isFailing) this.#onError?.(error)
          return true
        },
      )
    }
    this.#running = undefined
  }
}
