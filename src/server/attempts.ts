/** Admission control and metrics for the steps of an access attempt. */
import type { FastifyReply } from 'fastify'
import {
  type AttemptStep,
  type KioskActor,
  needsFace,
  recordBusyRefusal,
  startAttempt,
  type StartAttemptInput,
} from '../access-control/index.ts'
import type { AdmissionController } from './admission-controller.ts'
import type { Services } from './services.ts'

type KioskCall = Services & { readonly actor: KioskActor; readonly reply: FastifyReply }

/** The jitter keeps rejected kiosks from retrying simultaneously. */
const RETRY_AFTER_SECONDS = { min: 2, jitter: 3 }

export async function runAttemptStep(
  { admission, metrics, actor, reply }: KioskCall,
  kind: Parameters<AdmissionController['run']>[1],
  callback: () => Promise<AttemptStep>,
): Promise<AttemptStep> {
  const step = await admission.run(actor.id, kind, callback)
  if (!step.token) metrics.attempts.inc({ result: step.state })
  if (step.lock) metrics.unlocks.inc({ outcome: step.lock })
  if (step.lock === 'failed') reply.log.warn({ doorId: actor.doorId }, 'A lock did not answer')
  return step
}

/**
 * Starts an attempt if there is capacity. A rejection is logged, but counts toward no
 * throttle.
 */
export async function admitAttempt(call: KioskCall, input: StartAttemptInput): Promise<AttemptStep> {
  const { site, entry, admission, metrics, actor, reply } = call
  // If the lookup fails, `startAttempt` refuses the attempt and records the reason.
  const usesFace = await needsFace(site, actor, input.card).catch(() => false)
  if (!admission.stopping && (!usesFace || admission.hasCapacityFor(actor.id)))
    return runAttemptStep(call, usesFace ? 'face' : 'other', () => startAttempt(site, entry, actor, input))
  const retryAfter = RETRY_AFTER_SECONDS.min + Math.floor(Math.random() * RETRY_AFTER_SECONDS.jitter)
  await recordBusyRefusal(site, actor, input).catch(entry.onError)
  metrics.attempts.inc({ result: 'busy' })
  reply.header('retry-after', retryAfter)
  return { state: 'wait', message: 'The server is busy. Try again in a moment.', retryAfter }
}
