/** A controller's replica of a test door. It is synchronized on request, and with no network. */
import { mkdtempDisposableSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { onTestFinished } from 'vitest'
import { confirmAttempt, startAttempt, submitFrame } from '../../src/access-control/attempts/index.ts'
import { createController } from '../../src/access-control/controllers/controllers.ts'
import { createControllerPairing, pairController } from '../../src/access-control/controllers/pairing.ts'
import { syncRequestSchema } from '../../src/access-control/controllers/protocol.ts'
import { openReplica } from '../../src/access-control/controllers/replica/open.ts'
import { Synchronizer } from '../../src/access-control/controllers/replica/synchronizer.ts'
import { syncController } from '../../src/access-control/controllers/sync.ts'
import { GalleryCache } from '../../src/access-control/faces/index.ts'
import { createFakeImage, PIN, YAW } from './door.ts'
import { administrator } from './site.ts'

export function createTemporaryDirectory() {
  const directory = mkdtempDisposableSync(join(tmpdir(), 'facespace-controller-'))
  onTestFinished(() => directory.remove())
  return directory.path
}

/** The clocks of a machine on which time passes with `getTrueTime`, and whose date is wrong by `dateErrorMs`. */
export function createSystemClocks(getTrueTime: () => number) {
  let bootTime = getTrueTime() - 3_600_000
  const clocks = {
    dateErrorMs: 0,
    bootId: 'first' as string | undefined,
    getWallTime: () => getTrueTime() + clocks.dateErrorMs,
    getMonotonicTime: () => getTrueTime() - bootTime,
    getUptime: () => getTrueTime() - bootTime,
    reboot() {
      bootTime = getTrueTime()
      clocks.bootId &&= `${clocks.bootId}+`
    },
  }
  return clocks
}

/** `fixture` is the result of `createTestDoor`. */
export async function createTestReplica(fixture, input = {}) {
  const { site, door, kiosk } = fixture
  const { id } = await createController(site, administrator, { name: 'Lobby', doorIds: [door.id], ...input })
  const [data, clocks] = [createTemporaryDirectory(), createSystemClocks(site.clock)]
  const actor = { kind: 'controller', id } as const

  const controller = {
    id,
    data,
    clocks,
    /** The server's site, which a test replaces after a restore. */
    site,
    replica: undefined,
    synchronizer: undefined,
    services: undefined,
    send: (request) =>
      syncController(controller.site, actor, syncRequestSchema.parse(JSON.parse(JSON.stringify(request)))),
    async restart() {
      await controller.replica?.close()
      const replica = (controller.replica = await openReplica({ data, clocks, create: true }))
      controller.synchronizer = new Synchronizer(replica, (request) => controller.send(request))
      controller.services = { ...fixture.services, galleries: new GalleryCache(replica) }
    },
    async sync() {
      while ((await controller.synchronizer.exchange()).hasMore);
    },
    /** Passes the challenge with the face `who` if it is asked for, and types the PIN. Returns the last step. */
    async enter({ who, card, pin = PIN }: { who?: number; card?: string; pin?: string }) {
      const { replica, services } = controller
      let step = await startAttempt(replica, services, kiosk, { card })
      while (step.state === 'challenge') {
        site.advance(200)
        const frame = createFakeImage({ who, yaw: YAW[step.prompt] })
        step = await submitFrame(replica, services, kiosk, { token: step.token, frame })
      }
      return step.token ? confirmAttempt(replica, services, kiosk, { token: step.token, pin }) : step
    },
    listPersonIds: async () =>
      (await controller.replica.db.selectFrom('people').select('id').execute()).map((row) => row.id).sort(),
  }
  await controller.restart()
  onTestFinished(() => controller.replica.close())
  const credentials = await pairController(site, await createControllerPairing(site, administrator, id))
  await controller.replica.writeState({ pairing: { ...credentials, codeHash: '' } })
  await controller.sync()
  return controller
}
