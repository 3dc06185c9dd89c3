/**
 * Benchmark sites and simulated access attempts. The woman of the head-turn clip is enrolled at each site.
 */
import { setTimeout as sleep } from 'node:timers/promises'
import sharp from 'sharp'
import type { AttemptStep } from '../../src/access-control/attempts/schemas.ts'
import { createSeededRandom } from '../../src/core/random.ts'
import { createFollowingSource } from '../../test/support/challenges.ts'
import { readClipFrames } from '../../test/support/clips.ts'
import { getDatasetPath } from '../data.ts'
import { options } from '../options.ts'
import { getCardNumber, PIN, type SeededSite, seedSite } from './seed-site.ts'

/** People per site. Each site has about a year's audit log, or a tenth of that with `--quick`. */
export const SITE_SIZES = [3000, 30_000] as const
export const DEFAULT_SITE_SIZE: number = SITE_SIZES[0]
const EVENTS_PER_PERSON = 100 / (options.quick ? 30 : 3)
/** The kiosk's frame interval. */
export const FRAME_INTERVAL_MS = 125

export interface ServedSite extends SeededSite {
  readonly url: string
}

let frames: Promise<Buffer[]> | undefined
let frontalFrames: Promise<Buffer[]> | undefined

/** The clip's frames from frontal to fully left, at the resolution that a kiosk sends. */
export function readFrames(): Promise<Buffer[]> {
  getDatasetPath('video')
  const resizeFrame = (frame: Buffer): Promise<Buffer> =>
    sharp(frame).resize(640, 480).jpeg({ quality: 85 }).toBuffer()
  return (frames ??= readClipFrames('woman').then(({ frontal, left }) =>
    Promise.all([frontal, ...left].map(resizeFrame)),
  ))
}

/** Copies of the frontal frame that differ by sensor noise, as the frames of a motionless head do. */
const readFrontalFrames = (): Promise<Buffer[]> =>
  (frontalFrames ??= readFrames().then(async ([frontal]) => {
    const { data, info } = await sharp(frontal).raw().toBuffer({ resolveWithObject: true })
    const random = createSeededRandom(1)
    return Array.fromAsync({ length: 3 }, () =>
      sharp(
        Uint8ClampedArray.from(data, (level) => level + 4 * (random() - 0.5)),
        { raw: info },
      )
        .jpeg({ quality: 85 })
        .toBuffer(),
    )
  }))

/** Concurrent attempts by card need a `sameFaceCount` of their number, because one card would be throttled. */
export async function createSeededSite(personCount: number, sameFaceCount: number = 1): Promise<SeededSite> {
  return seedSite(
    personCount,
    Math.round(personCount * EVENTS_PER_PERSON),
    (await readFrames())[0],
    sameFaceCount,
  )
}

export const formatSiteSize = (personCount: number): string => `${personCount.toLocaleString('en')} people`

export async function measureMs(work: () => unknown): Promise<number> {
  const start = performance.now()
  await work()
  return performance.now() - start
}

/**
 * Returns the results of `count` rounds, or a fifth as many with `--quick`. A warm-up round is added unless
 * there is only one.
 */
export async function runRounds<T>(count: number, round: (index: number) => Promise<T>): Promise<T[]> {
  const measuredCount = options.quick ? Math.ceil(count / 5) : count
  const results: T[] = []
  for (let i = 0; i < measuredCount + Math.min(1, measuredCount - 1); i++) results.push(await round(i))
  return results.slice(-measuredCount)
}

export async function sendStep(
  site: ServedSite,
  door: number,
  path: string,
  body: object,
  token = '',
): Promise<AttemptStep> {
  const isBinary = body instanceof Buffer
  const response = await fetch(`${site.url}/api/kiosk/attempts${path}`, {
    method: 'POST',
    body: isBinary ? (body as BodyInit) : JSON.stringify(body),
    headers: {
      'content-type': isBinary ? 'image/jpeg' : 'application/json',
      authorization: `Bearer ${site.doors[door].credential}`,
      'x-attempt-token': token,
    },
  })
  return response.json()
}

function requireGrant({ state, message }: AttemptStep): void {
  if (state !== 'granted') throw new Error(`An attempt was not granted: ${message}`)
}

/**
 * Returns a function that sends the next frame of a head following the prompts. All prompted turns must be to
 * the left. Without `reactionMs`, the head reacts at once and moves by one frame a call.
 */
async function createSimulatedUser(
  site: ServedSite,
  door: number,
  reactionMs?: number,
): Promise<(last: AttemptStep) => Promise<AttemptStep>> {
  const [images, frontals] = [await readFrames(), await readFrontalFrames()]
  const getImageIndex = createFollowingSource({ frames: [...images.keys()], middle: 0 }, reactionMs ?? 0)
  let frameCount = 0
  return ({ prompt, token }) => {
    frameCount++
    const index = getImageIndex(prompt!, reactionMs === undefined ? 100 * frameCount : performance.now())!
    return sendStep(
      site,
      door,
      '/frame',
      index > 0 ? images[index] : frontals[frameCount % frontals.length],
      token,
    )
  }
}

/**
 * Runs one attempt at each of `doorCount` doors in lockstep, so that the last frames are sent simultaneously,
 * which is the worst case. `tick` advances the site's clock by one frame. Returns the time at which the last
 * frames were sent.
 */
export async function runFaceAttempts(
  site: ServedSite,
  doorCount: number,
  tick: () => void,
  trigger: 'tap' | 'card' = 'tap',
): Promise<number> {
  const users = await Array.fromAsync({ length: doorCount }, (_, door) => createSimulatedUser(site, door))
  let steps = await Promise.all(
    users.map((_, door) => sendStep(site, door, '', trigger === 'card' ? { card: getCardNumber(door) } : {})),
  )
  let sentAt = 0
  while (steps.every(({ state }) => state === 'challenge')) {
    tick()
    sentAt = performance.now()
    steps = await Promise.all(users.map((send, door) => send(steps[door])))
  }
  steps.forEach(requireGrant)
  return sentAt
}

/**
 * Runs one attempt in real time, retrying after each `wait` response. Returns the outcome and the number of
 * waits.
 */
export async function runRealTimeAttempt(
  site: ServedSite,
  door: number,
): Promise<{ granted: boolean; waits: number }> {
  const send = await createSimulatedUser(site, door)
  let [last, waits] = [await sendStep(site, door, '', {}), 0]
  for (; last.state === 'wait'; waits++)
    last = await sleep(1000 * last.retryAfter!).then(() => sendStep(site, door, '', {}))
  while (last.state === 'challenge') [last] = await Promise.all([send(last), sleep(FRAME_INTERVAL_MS)])
  return { granted: last.state === 'granted', waits }
}

/** Runs one attempt by card and face in real time, at the first door. Returns the time at which the card was sent. */
export async function runRealTimeCardAttempt(site: ServedSite, reactionMs: number): Promise<number> {
  const send = await createSimulatedUser(site, 0, reactionMs)
  const startedAt = performance.now()
  let last = await sendStep(site, 0, '', { card: getCardNumber(0) })
  while (last.state === 'challenge') [last] = await Promise.all([send(last), sleep(FRAME_INTERVAL_MS)])
  requireGrant(last)
  return startedAt
}

/** Runs one attempt by card and PIN. The PIN users use the last doors. */
export async function runPinAttempt(site: ServedSite, user: number = 0): Promise<void> {
  const door = site.doors.length - 1 - user
  const { token } = await sendStep(site, door, '', { card: getCardNumber(site.enrolled + user) })
  requireGrant(await sendStep(site, door, '/confirm', { token, pin: PIN }))
}

/** Times consecutive attempts by card and PIN until `work` resolves. */
export async function measurePinAttemptsDuring(site: ServedSite, work: Promise<unknown>): Promise<number[]> {
  const times: number[] = []
  const ended = work.then(() => true)
  do times.push(await measureMs(() => runPinAttempt(site)))
  while (!(await Promise.race([ended, sleep(50, false)])))
  return times
}
