/** A real controller whose doors admit everyone of a seeded site, and the server that it polls. */
import { randomUUID } from 'node:crypto'
import { setTimeout as sleep } from 'node:timers/promises'
import type { AttemptStep } from '../../src/access-control/attempts/schemas.ts'
import type { Actor } from '../../src/access-control/context.ts'
import { createController } from '../../src/access-control/controllers/controllers.ts'
import { createControllerPairing } from '../../src/access-control/controllers/pairing.ts'
import { openSite } from '../../src/access-control/lifecycle/open.ts'
import { deletePerson, updatePerson } from '../../src/access-control/people/index.ts'
import { setLockdown, updateDoor } from '../../src/access-control/policy/index.ts'
import {
  createSeededSite,
  formatSiteSize,
  measureMs,
  runRounds,
  sendStep,
  SITE_SIZES,
} from '../access-control/attempts.ts'
import { getCardNumber } from '../access-control/seed-site.ts'
import { spawnCommand, spawnServer } from '../access-control/server-process.ts'
import { getScratchPath, type Measurement, type Suite } from '../harness.ts'

const SYSTEM_ACTOR: Actor = { kind: 'system' }
const PROBE_INTERVAL_MS = 20

/** Times each change from its start until the controller's door first refuses the person's card. */
async function measureController(personCount: number): Promise<Measurement> {
  const seeded = await createSeededSite(personCount)
  await using stack = new AsyncDisposableStack()
  const site = stack.use(await openSite({ data: seeded.data }))
  const doorIds = seeded.doors.map((door) => door.id)
  for (const doorId of doorIds) await updateDoor(site, SYSTEM_ACTOR, doorId, { mode: 'card-only' })
  const { id } = await createController(site, SYSTEM_ACTOR, { name: 'Benchmark', doorIds })
  const { code } = await createControllerPairing(site, SYSTEM_ACTOR, id)
  const server = await spawnServer(seeded)
  stack.defer(async () => void (await server.stop()))
  const command = [
    'controller',
    '--server',
    server.url,
    '--data',
    getScratchPath(randomUUID()),
    '--code',
    code,
  ]
  let controller!: Awaited<ReturnType<typeof spawnCommand>>
  const measureStart = (): Promise<number> =>
    measureMs(async () => (controller = await spawnCommand(command)))
  const firstStartMs = await measureStart()
  stack.defer(async () => void (await controller.stop()))

  const changes = [
    (personId: string) => updatePerson(site, SYSTEM_ACTOR, personId, { suspended: true }),
    (personId: string) => deletePerson(site, SYSTEM_ACTOR, personId),
    () => setLockdown(site, SYSTEM_ACTOR, { lockdown: true }),
  ]
  const times = await runRounds(60, async (round) => {
    const presentCard = (): Promise<AttemptStep> =>
      sendStep({ ...seeded, url: controller.url }, round % doorIds.length, '', { card: getCardNumber(round) })
    async function waitForState(state: AttemptStep['state']): Promise<void> {
      while ((await presentCard()).state !== state) await sleep(PROBE_INTERVAL_MS)
    }
    await setLockdown(site, SYSTEM_ACTOR, { lockdown: false })
    await waitForState('granted')
    // Varies the phase of the controller's polling.
    await sleep((round * 137) % 500)
    return measureMs(async () => {
      await changes[round % changes.length](seeded.people[round])
      await waitForState('refused')
    })
  })
  await server.stop()
  await controller.stop()
  const restartMs = await measureStart()
  const toSeconds = (milliseconds: number): string => `${(milliseconds / 1000).toFixed(2)} s`
  const note = `slowest of ${times.length}: ${toSeconds(Math.max(...times))}; pairing and first start: ${toSeconds(firstStartMs)}; restart without the server: ${toSeconds(restartMs)}`
  return { times, note }
}

export const controllerSuite: Suite = Object.fromEntries(
  SITE_SIZES.map((personCount) => [
    `a suspension, erasure or lockdown reaches the door, ${formatSiteSize(personCount)}`,
    async () => ({ facespace: () => measureController(personCount) }),
  ]),
)
