/**
 * Prometheus metrics. Label values come from fixed sets, and never identify a person, card, door or IP
 * address.
 */
import type { FastifyInstance } from 'fastify'
import { Counter, Gauge, Histogram, Registry } from 'prom-client'
import type { AdmissionController } from './admission-controller.ts'

export class Metrics {
  readonly registry = new Registry()
  readonly attempts = this.#counter('attempts', 'Attempts that ended here, or were turned away', 'result')
  readonly unlocks = this.#counter('unlocks', 'Unlocks, by what the lock answered', 'outcome')
  readonly errors = this.#counter('faults', 'Errors in attempts and upkeep, each of which is in the log')

  constructor(admission: AdmissionController) {
    // Initialize each series to 0. One that first appears at 1 shows no increase, so an alert would miss it.
    for (const result of ['granted', 'refused', 'wait', 'busy']) this.attempts.inc({ result }, 0)
    for (const outcome of ['confirmed', 'sent', 'simulated', 'failed']) this.unlocks.inc({ outcome }, 0)
    this.#gauge('facespace_face_attempts', 'Face attempts under way', () => admission.faceAttemptCount)
    this.#gauge('facespace_face_attempts_limit', 'The most that it takes at once', () => admission.capacity)
    this.#gauge('process_resident_memory_bytes', "The main process's memory", () => process.memoryUsage.rss())
    this.#gauge('process_start_time_seconds', 'When it started', () => performance.timeOrigin / 1000)
  }

  registerRequestTimer(app: FastifyInstance): void {
    const durationHistogram = new Histogram({
      name: 'facespace_request_seconds',
      help: "Time to answer, by the route's pattern",
      labelNames: ['route', 'status'],
      buckets: [0.01, 0.025, 0.05, 0.1, 0.2, 0.5, 1, 2, 5],
      registers: [this.registry],
    })
    app.addHook('onResponse', async ({ method, routeOptions: { url } }, { statusCode, elapsedTime }) => {
      durationHistogram.observe(
        { route: url ? `${method} ${url}` : 'unknown', status: statusCode },
        elapsedTime / 1000,
      )
    })
  }

  #counter(name: string, help: string, ...labelNames: string[]): Counter {
    return new Counter({ name: `facespace_${name}_total`, help, labelNames, registers: [this.registry] })
  }

  #gauge(name: string, help: string, getValue: () => number): void {
    const gauge: Gauge = new Gauge({ name, help, registers: [], collect: () => gauge.set(getValue()) })
    this.registry.registerMetric(gauge)
  }
}
