/** Real webcam users, and real prints of them, at a door with no head turns. Everything goes through the HTTP API. */
import { globSync, readFileSync } from 'node:fs'
import { basename, join } from 'node:path'
import { openSite } from '../../src/access-control/lifecycle/open.ts'
import { CONSENT_VERSION } from '../../src/access-control/people/consent.ts'
import { sampleEvenly } from '../../src/linalg/row-operations.ts'
import { isLivenessInstalled } from '../../src/workflows/check-liveness.ts'
import { getCardNumber } from '../access-control/seed-site.ts'
import { facespace } from '../built.ts'
import { getDatasetPath } from '../data.ts'
import { getScratchPath, MissingDependencyError } from '../harness.ts'
import { TrialCounter } from './access-control-trials.ts'

interface Clip {
  readonly person: number
  readonly frames: readonly Buffer[]
}

/** The passive check was tuned on people 1 to this one, who are reported apart. */
const LAST_TUNING_PERSON = 3
const FRAME_INTERVAL_MS = 125
/** Long enough for every throttle to forget a failed attempt. */
const ATTEMPT_INTERVAL_MS = 3_600_000

/** A file's name is its person, three fields for the clip, and the frame number. */
export const getClipName = (path: string): string => basename(path).replace(/_[^_]*$/, '')

function readClips(kind: 'bona-fide' | 'print'): Clip[] {
  const files = globSync(join(getDatasetPath('nuaa'), kind, '*/*.jpg')).toSorted()
  return [...Map.groupBy(files, getClipName)].map(([name, paths]) => ({
    person: parseInt(name),
    frames: paths.map((path) => readFileSync(path)),
  }))
}

export async function runWebcamDoorTrials(kind: 'bona-fide' | 'print'): Promise<TrialCounter> {
  if (!isLivenessInstalled()) throw new MissingDependencyError('`facespace models install`')
  const liveClips = Map.groupBy(readClips('bona-fide'), ({ person }) => person)
  let now = Date.now()
  await using site = await openSite({ data: getScratchPath(crypto.randomUUID()), clock: () => now })
  await using stack = new AsyncDisposableStack()
  const server = stack.adopt(await facespace.startServer({ site, port: 0 }), ({ close }) => close())
  const headers: Record<string, string> = {}
  async function call(line: string, body?: object, extraHeaders?: object): Promise<Record<string, string>> {
    const [method, path] = line.split(' ')
    const isFrame = body instanceof Buffer
    const response = await fetch(`${server.url}/api${path}`, {
      method,
      body: isFrame ? (body as BodyInit) : JSON.stringify(body ?? {}),
      headers: { 'content-type': isFrame ? 'image/jpeg' : 'application/json', ...(extraHeaders ?? headers) },
    })
    if (!response.ok) throw new Error(`${line}: ${await response.text()}`)
    headers.cookie = response.headers.getSetCookie()[0]?.split(';')[0] ?? headers.cookie ?? ''
    return response.status === 204 ? {} : response.json()
  }
  const account = { username: 'admin', password: crypto.randomUUID() }
  await call('POST /setup', { token: server.setupUrl!.split('/').at(-1), ...account })
  const group = await call('POST /groups', { name: 'Everyone' })
  const door = await call('POST /doors', { name: 'Door', headTurns: 0 })
  const windows = [{ days: [1, 2, 3, 4, 5, 6, 7], from: '00:00', to: '24:00' }]
  await call(`PUT /doors/${door.id}/rules`, { rules: [{ groupId: group.id, windows }] })
  const { credential } = await call('POST /kiosk/pair', await call(`POST /doors/${door.id}/pairing`))
  const authorization = `Bearer ${credential}`

  // Each person enrolls from their first clip. Someone with only one clip enrolls from its first three frames.
  const testClips: Clip[] = []
  for (const [person, [first, ...others]] of liveClips) {
    const frames = others.length > 0 ? sampleEvenly(first.frames, 3) : first.frames.slice(0, 3)
    testClips.push(...(others.length > 0 ? others : [{ person, frames: first.frames.slice(3) }]))
    const { id } = await call('POST /people', { name: `Person ${person}`, groupIds: [group.id] })
    await call(`PUT /people/${id}/card`, { card: getCardNumber(person) })
    await call(`PUT /people/${id}/consent`, { version: CONSENT_VERSION })
    await call(`POST /people/${id}/enrolment`, { photos: frames.map((frame) => frame.toString('base64')) })
  }

  const counter = new TrialCounter()
  for (const { person, frames } of kind === 'print' ? readClips(kind) : testClips) {
    // One attempt starts at each frame, and loops the clip until it is decided or asked to turn.
    for (const start of frames.keys()) {
      now += ATTEMPT_INTERVAL_MS
      let step = await call('POST /kiosk/attempts', { card: getCardNumber(person) }, { authorization })
      for (let i = start; step.prompt === 'centre'; i++, now += FRAME_INTERVAL_MS) {
        const frameHeaders = { authorization, 'x-attempt-token': step.token }
        step = await call('POST /kiosk/attempts/frame', frames[i % frames.length], frameHeaders)
      }
      const people = person > LAST_TUNING_PERSON ? 'Held-out people' : 'Tuning people'
      counter.record(`${people}: granted`, step.state === 'granted')
      counter.record(`${people}: asked to turn`, step.state === 'challenge')
    }
  }
  return counter
}
