/**
 * An attempt's state travels in an encrypted token held by the kiosk, so that the server stores no probe
 * embeddings.
 */
import type { LivenessEvidence, LivenessSession } from '../../face/index.ts'
import type { KioskActor, Site } from '../context.ts'
import type { FaceCheck } from '../faces/face-check.ts'
import type { ProbeSum } from './probe-sums.ts'

const ASSOCIATED_DATA = 'attempt'
/**
 * Tokens are padded to a multiple of this size, so that their length does not reveal the remaining head
 * turns.
 */
const PADDING_BLOCK_SIZE = 1024

export interface Attempt {
  readonly id: string
  readonly doorId: string
  readonly kioskId: string
  readonly step: number
  readonly startedAt: number
  readonly expiresAt: number
  readonly stage: 'challenge' | 'confirm' | 'card' | 'pin'
  /** The card that began the attempt, or that was presented after 1:N identification failed. */
  readonly cardHash?: string
  /** Whether the cardholder was exempt from head turns when the attempt began. */
  readonly isTurnExempt?: boolean
  readonly session?: LivenessSession
  /** Replaces `session` when that has passed. */
  readonly liveness?: LivenessEvidence
  /** The frontal frames so far. Every kept frame is compared with the first sum, so each server needs its model. */
  readonly probeSums?: readonly ProbeSum[]
  /** Set after a server lacked that model: the first sum is then of the bundled model, which all servers have. */
  readonly needsBundledModel?: boolean
  readonly face?: FaceCheck
}

export const toKioskActor = ({ kioskId, doorId }: Pick<Attempt, 'kioskId' | 'doorId'>): KioskActor => ({
  kind: 'kiosk',
  id: kioskId,
  doorId,
})

export function encryptAttempt(site: Site, attempt: Attempt): string {
  const json = JSON.stringify(attempt)
  const plaintext = Buffer.from(json.padEnd(PADDING_BLOCK_SIZE * Math.ceil(json.length / PADDING_BLOCK_SIZE)))
  return Buffer.from(site.keys.encrypt(plaintext, ASSOCIATED_DATA)).toString('base64url')
}

/** Returns undefined unless `token` was encrypted with this site's key. */
export function decryptAttempt(site: Site, token: string): Attempt | undefined {
  try {
    return JSON.parse(
      Buffer.from(site.keys.decrypt(Buffer.from(token, 'base64url'), ASSOCIATED_DATA)).toString(),
    ) as Attempt
  } catch {
    return undefined
  }
}
