/** Takes a site from empty to open doors, through the HTTP API and a mail server alone. A test and a benchmark share it. */
import { setTimeout as sleep } from 'node:timers/promises'
import pMap from 'p-map'
import type { Site } from '../../src/access-control/index.ts'
import { startServer } from '../../src/server/index.ts'
import { readClipFrames } from './clips.ts'
import { createEnrollmentImages } from './portraits.ts'
import { parseLink, startMailServer } from './smtp.ts'

const FRAME_INTERVAL_MS = 125
const MAIL_TIMEOUT_MS = 300_000
const getCard = (index: number) => String(40_000_000 + index)
const getPin = (index: number) => `83${String(index).padStart(4, '0')}7`

interface OnboardingOptions {
  site: Site
  advanceClock(milliseconds: number): void
  personCount: number
  portraits: string[]
}

/**
 * `site` must be empty, and must prompt only left turns; `advanceClock` moves its clock. Everyone chooses a PIN. Person 0
 * enrolls the face of the head-turn clip and enters with it. The next people enroll `portraits`, which cannot turn their
 * heads and so make no attempt. The rest decline, and enter by card and PIN.
 */
export async function onboardSite({ site, advanceClock, personCount, portraits }: OnboardingOptions) {
  await using stack = new AsyncDisposableStack()
  const mail = stack.use(await startMailServer())
  const server = stack.adopt(await startServer({ site, port: 0 }), ({ close }) => close())
  const { frontal, left } = await readClipFrames('woman')
  const faces = [frontal, ...portraits]
  const stageMs: Record<string, number> = {}
  let cookie = ''
  let staffRequestCount = 0

  async function call(requestLine: string, body?: object, headers = {}) {
    const [method, path] = requestLine.split(' ')
    const isBinary = body instanceof Buffer
    const response = await fetch(`${server.url}/api${path}`, {
      method,
      body: isBinary ? (body as BodyInit) : JSON.stringify(body),
      headers: {
        ...(body && { 'content-type': isBinary ? 'application/octet-stream' : 'application/json' }),
        ...headers,
      },
    })
    if (!response.ok) throw new Error(`${requestLine}: ${await response.text()}`)
    cookie ||= response.headers.getSetCookie()[0].split(';')[0]
    return response.status === 204 ? undefined : response.json()
  }
  const callAsStaff = (requestLine: string, body?: object) => (
    staffRequestCount++,
    call(requestLine, body, { cookie })
  )
  async function timeStage<T>(name: string, work: () => Promise<T>) {
    const start = performance.now()
    const result = await work()
    stageMs[name] = performance.now() - start
    return result
  }

  await callAsStaff('POST /setup', {
    token: server.setupUrl!.split('/').at(-1),
    username: 'admin',
    password: crypto.randomUUID(),
  })
  const indexes = Array.from({ length: personCount }, (_, index) => index)
  const rows = indexes.map(
    (index) => `${index + 1},Person ${index},Students,${getCard(index)},p${index}@example.org`,
  )
  await timeStage('import', () =>
    callAsStaff('POST /people/import', Buffer.from(['reference,name,groups,card,email', ...rows].join('\n'))),
  )
  const [group] = (await callAsStaff('GET /groups')).items
  const door = await callAsStaff('POST /doors', { name: 'Entrance' })
  await callAsStaff(`PUT /doors/${door.id}/rules`, {
    rules: [{ groupId: group.id, windows: [{ days: [1, 2, 3, 4, 5, 6, 7], from: '00:00', to: '24:00' }] }],
  })
  const { credential } = await call('POST /kiosk/pair', {
    code: (await callAsStaff(`POST /doors/${door.id}/pairing`)).code,
  })
  await callAsStaff('PUT /mail', mail.settings)

  await timeStage('invite', () => callAsStaff('POST /people/invitations', {}))
  await timeStage('deliver', async () => {
    const deadline = performance.now() + MAIL_TIMEOUT_MS
    while (mail.messages.length < personCount && performance.now() < deadline) await sleep(50)
  })
  const invitations = new Map(
    mail.messages.map((message) => [message.recipients[0], parseLink(message).secret]),
  )

  const refusedPhotos: string[] = []
  async function answerInvitation(index: number) {
    const headers = { authorization: `Bearer ${invitations.get(`p${index}@example.org`)}` }
    await call('PUT /invitation/pin', { pin: getPin(index) }, headers)
    if (index >= faces.length) return call('DELETE /invitation', undefined, headers)
    const photos = (await createEnrollmentImages(faces[index])).map((bytes) => bytes.toBase64())
    return call('POST /invitation', { consent: true, photos }, headers).catch(({ message }) =>
      refusedPhotos.push(message),
    )
  }
  await timeStage('answer', () => pMap(indexes, answerInvitation, { concurrency: 4 }))
  const pending = await callAsStaff('GET /enrolments?limit=200')
  const approval = await timeStage('approve', () =>
    callAsStaff('POST /enrolments/approvals', { ids: pending.items.map(({ id }: { id: string }) => id) }),
  )

  const kioskHeaders = { authorization: `Bearer ${credential}` }
  const startAttempt = (index: number) => call('POST /kiosk/attempts', { card: getCard(index) }, kioskHeaders)
  async function enterByPin(index: number) {
    const { token } = await startAttempt(index)
    return (await call('POST /kiosk/attempts/confirm', { token, pin: getPin(index) }, kioskHeaders)).state
  }
  const pinStates = await timeStage('enter', () =>
    pMap(indexes.slice(faces.length), enterByPin, { concurrency: 1 }),
  )
  let step = await startAttempt(0)
  for (let frameIndex = 0; step.state === 'challenge';) {
    advanceClock(FRAME_INTERVAL_MS)
    frameIndex = Math.max(0, Math.min(left.length, frameIndex + (step.prompt === 'left' ? 1 : -1)))
    step = await call('POST /kiosk/attempts/frame', [frontal, ...left][frameIndex], {
      ...kioskHeaders,
      'content-type': 'image/jpeg',
      'x-attempt-token': step.token,
    })
  }
  return {
    stageMs,
    staffRequestCount,
    invitedCount: invitations.size,
    refusedPhotos,
    approval,
    pinGrantCount: pinStates.filter((state) => state === 'granted').length,
    faceState: step.state,
  }
}
