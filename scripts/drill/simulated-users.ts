/** Simulated users at kiosks. Each request goes to the door's controller, or else to a random live server. */
import { setTimeout as sleep } from 'node:timers/promises'
import { getKioskMessage } from '../../src/access-control/attempts/reasons.ts'
import type { AttemptStep } from '../../src/access-control/attempts/schemas.ts'
import type { Random } from '../../src/core/random.ts'
import type { SimulatedAdministrator } from './administrator.ts'
import type { DrillController } from './controllers.ts'
import { createFrameSource, FRAME_INTERVAL_MS } from './faces.ts'
import type { AttemptResponse, ObservedAttempt, ObservedRequest, UserKind } from './observations.ts'
import { classifyUser, pickRandom, type Scenario } from './scenarios.ts'
import { pickLiveUrl, sendRequest, type ServerProcess } from './servers.ts'
import { type DrillDoor, type DrillSite, PIN } from './site.ts'

const RETRY_DELAY_MS = 50
const THROTTLED_DELAY_MS = 2000

/** A request that may be sent again, to test that a replay unlocks nothing. */
type StepRequest = () => Promise<AttemptStep | undefined>

function classifyResponse(step?: AttemptStep): AttemptResponse {
  if (step?.state === 'granted') return 'granted'
  return step?.state === 'wait' ||
    (step?.state === 'refused' && step.message !== getKioskMessage('error', false))
    ? 'refused'
    : 'interrupted'
}

export interface Deployment {
  readonly servers: readonly ServerProcess[]
  readonly controllers: readonly DrillController[]
}

export class SimulatedUsers {
  readonly attempts: ObservedAttempt[] = []
  readonly turnedAway: ObservedRequest[] = []
  private attemptCount = 0
  /** Least recently used first. A door is removed during its attempt, so its log events can be told apart by time. */
  private readonly idleDoors: DrillDoor[]
  private readonly site: DrillSite
  private readonly deployment: Deployment
  private readonly administrator: SimulatedAdministrator
  private readonly random: Random

  constructor(
    site: DrillSite,
    deployment: Deployment,
    administrator: SimulatedAdministrator,
    random: Random,
  ) {
    this.site = site
    this.idleDoors = [...site.doors]
    this.deployment = deployment
    this.administrator = administrator
    this.random = random
  }

  /** Returns undefined if no door was free and served, or if the door or card was rate-limited. */
  async runAttempt(scenario: Scenario): Promise<ObservedAttempt | undefined> {
    const { doorKinds, controllerId } = scenario
    const index = this.idleDoors.findIndex(
      (door) =>
        (doorKinds?.includes(door.kind) ?? true) &&
        (controllerId === undefined || controllerId === (door.controllerId ?? null)) &&
        this.listProcesses(door).some(({ url }) => url),
    )
    if (index < 0) return sleep(RETRY_DELAY_MS, undefined)
    const [door] = this.idleDoors.splice(index, 1)
    const attempt = await this.runAttemptAt(door, scenario)
    if (attempt) this.attempts.push(attempt)
    await sleep(attempt?.response === 'interrupted' ? RETRY_DELAY_MS : 2)
    if (attempt) this.idleDoors.push(door)
    else setTimeout(() => this.idleDoors.push(door), THROTTLED_DELAY_MS).unref()
    return attempt
  }

  private findController({ controllerId }: DrillDoor): DrillController | undefined {
    return this.deployment.controllers.find(({ id }) => id === controllerId)
  }

  private listProcesses(door: DrillDoor): readonly ServerProcess[] {
    const controller = this.findController(door)
    return controller ? [controller.process] : this.deployment.servers
  }

  private async runAttemptAt(door: DrillDoor, scenario: Scenario): Promise<ObservedAttempt | undefined> {
    const { person, tap, pin, face, suspend, replay } = scenario
    const controller = this.findController(door)
    const sendStep = async (path: string, body: object, token = ''): ReturnType<StepRequest> => {
      const headers = { authorization: `Bearer ${door.credential}`, 'x-attempt-token': token }
      const url = pickLiveUrl(this.listProcesses(door), this.random)
      const reply = await sendRequest(url, 'POST', `/api/kiosk/attempts${path}`, headers, body)
      return reply?.body as AttemptStep | undefined
    }
    const card = person ? pickRandom(this.random, person.cards) : `${9_000_000 + this.attemptCount++}`
    const getNextFrame = face && (await createFrameSource(face))
    const sent = new Set<'card' | 'pin' | 'face'>(tap ? [] : ['card'])
    /** Returns undefined if the user abandons the attempt at `step`. */
    function createNextRequest({ state, token, prompt }: AttemptStep): StepRequest | undefined {
      if (state === 'challenge') {
        if (!getNextFrame) return undefined
        if (face === person?.face) sent.add('face')
        const frame = getNextFrame(prompt)
        return async () =>
          (await Promise.all([sendStep('/frame', frame, token), sleep(FRAME_INTERVAL_MS)]))[0]
      }
      if (state === 'card') return (sent.add('card'), () => sendStep('/confirm', { token, card }))
      if (pin === PIN) sent.add('pin')
      return pin === undefined ? undefined : () => sendStep('/confirm', { token, pin })
    }

    const classify = (): UserKind => {
      const kind = classifyUser(door, person, sent)
      const isUnconfirmed =
        kind === 'suspended' &&
        this.administrator.suspensions.includes(person!.id) &&
        controller?.confirmedSuspensions.has(person!.id) === false
      return isUnconfirmed ? 'suspension-missed' : kind
    }
    const isCutOff = (): boolean =>
      controller !== undefined &&
      (controller.proxy.partition !== undefined || !this.deployment.servers.some(({ url }) => url))

    const [sentAt, wasCutOff] = [Date.now(), isCutOff()]
    const observeRequest = (): ObservedRequest => ({ doorId: door.id, sentAt, answeredAt: Date.now() })
    let userKind = classify()
    let step = await sendStep('', tap ? {} : { card })
    if (step?.state === 'wait') return void this.turnedAway.push(observeRequest())
    const id = step?.token && (controller ?? this.site).getAttemptId(step.token)
    if (id && suspend && person?.status === 'allowed') await this.administrator.suspendPerson(person)
    let request: StepRequest | undefined
    while (step?.token && (request = createNextRequest(step))) {
      userKind = classify()
      step = await request()
    }
    const response = step?.token ? 'abandoned' : classifyResponse(step)
    const replayResponse =
      request && (replay || response === 'interrupted') ? classifyResponse(await request()) : undefined
    const isOffline = wasCutOff && isCutOff() && response !== 'interrupted'
    return {
      ...observeRequest(),
      id,
      controllerId: door.controllerId,
      isOffline,
      personId: person?.id,
      userKind,
      response,
      replayResponse,
    }
  }
}
