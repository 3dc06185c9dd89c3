/** A simulated administrator, who suspends people and watches what the controllers have missed. */
import { setTimeout as sleep } from 'node:timers/promises'
import type { MissedChanges } from '../../src/access-control/controllers/schemas.ts'
import type { Random } from '../../src/core/random.ts'
import type { DrillController } from './controllers.ts'
import { pickLiveUrl, type Reply, sendRequest, type ServerProcess } from './servers.ts'
import type { DrillDoor, DrillPerson, DrillSite } from './site.ts'

const POLL_INTERVAL_MS = 250

export class SimulatedAdministrator {
  /** The people whose suspension the server acknowledged. */
  readonly suspensions: string[] = []
  private cookie = ''
  private readonly servers: readonly ServerProcess[]
  private readonly random: Random

  constructor(servers: readonly ServerProcess[], random: Random) {
    this.servers = servers
    this.random = random
  }

  async signIn({ administrator }: DrillSite): Promise<void> {
    const reply = await this.sendRequest('POST', '/api/session', administrator)
    if (!reply) throw new Error('The administrator could not sign in.')
    this.cookie = reply.headers.getSetCookie()[0].split(';')[0]
  }

  async suspendPerson(person: DrillPerson): Promise<void> {
    if (!(await this.sendRequest('PATCH', `/api/people/${person.id}`, { suspended: true }))) return
    person.status = 'suspended'
    this.suspensions.push(person.id)
  }

  /** Adds to `controller.confirmedSuspensions` until `isFinished`. */
  async watchSuspensions(controller: DrillController, isFinished: () => boolean): Promise<void> {
    for (; !isFinished(); await sleep(POLL_INTERVAL_MS)) {
      const pending = new Set(this.suspensions).difference(controller.confirmedSuspensions)
      const missed = pending.size > 0 && (await this.getMissedChanges(controller))
      if (!missed || missed.total > missed.items.length) continue
      for (const id of pending.difference(new Set(missed.items.map(({ personId }) => personId))))
        controller.confirmedSuspensions.add(id)
    }
  }

  /** Returns whether `controller` confirmed every change before `endsAt`. */
  async waitUntilCurrent(controller: DrillController, endsAt: number): Promise<boolean> {
    for (; Date.now() < endsAt; await sleep(POLL_INTERVAL_MS))
      if ((await this.getMissedChanges(controller))?.total === 0) return true
    return false
  }

  /** This ends the kiosks' open attempts, which would otherwise be logged only when they expire. */
  async revokeKiosks(doors: readonly DrillDoor[]): Promise<void> {
    for (const { id, kioskId } of doors)
      await this.sendRequest('DELETE', `/api/doors/${id}/kiosks/${kioskId}`)
  }

  private async getMissedChanges({ id }: DrillController): Promise<MissedChanges | undefined> {
    return (await this.sendRequest('GET', `/api/controllers/${id}/missed-changes`))?.body as
      MissedChanges | undefined
  }

  private sendRequest(method: string, path: string, body?: object): Promise<Reply | undefined> {
    return sendRequest(pickLiveUrl(this.servers, this.random), method, path, { cookie: this.cookie }, body)
  }
}
