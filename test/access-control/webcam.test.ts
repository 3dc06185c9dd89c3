import { globSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import sharp from 'sharp'
import { expect, it } from 'vitest'
import { enrollPerson } from '../../src/access-control/enrollment/index.ts'
import { createFrameReader } from '../../src/access-control/faces/index.ts'
import { updateDoor } from '../../src/access-control/policy/doors.ts'
import { installNetworks, PhotoPool } from '../../src/workflows/index.ts'
import { createTestDoor } from '../support/door.ts'
import { useModelsDirectory, WEIGHT_MIRROR } from '../support/networks.ts'
import { getSharedDataPath, noSharedData } from '../support/shared.ts'
import { administrator } from '../support/site.ts'

const readClip = (kind: string, clip: string) =>
  globSync(getSharedDataPath('nuaa', kind, '*', `${clip}_*.jpg`))
    .toSorted()
    .map((path) => readFileSync(path))

it.skipIf(noSharedData)(
  'a door with no turns admits only the live cardholder, and asks for turns in doubt',
  { timeout: 120_000 },
  async () => {
    using models = useModelsDirectory()
    await installNetworks(['minifasnet', 'mbf'], { from: WEIGHT_MIRROR })
    await using stack = new AsyncDisposableStack()
    const startReader = () =>
      createFrameReader(stack.adopt(new PhotoPool({ size: 1 }), (pool) => pool.close()))
    const t = await createTestDoor(startReader())
    await updateDoor(t.site, administrator, t.door.id, { headTurns: 0 })
    // Both are backlit. Without exposure correction, each matches the other.
    const [holder, lookalike] = ['0002_01_00_01', '0003_01_00_01'].map((clip) => readClip('bona-fide', clip))
    for (const [index, frames] of [holder, lookalike].entries()) {
      const photos = frames.slice(-3).map((frame) => frame.toString('base64'))
      await enrollPerson(t.site, t.services, administrator, await t.addPerson(index + 1, { face: false }), {
        photos,
      })
    }
    async function present(frames: Buffer[]) {
      t.site.advance(900_000)
      let step = await t.start('C1')
      for (let i = 0; step.prompt === 'centre'; i++) {
        t.site.advance(125)
        step = await t.send(step, frames[i % frames.length])
      }
      return step.state === 'challenge' ? 'turn' : step.state
    }

    expect(await present(holder)).toBe('granted')
    expect(await present(lookalike)).toBe('refused')
    expect(await present([holder[0]])).toBe('turn')
    expect(await present(readClip('print', '0002_01_00_01').slice(0, 1))).toBe('turn')
    const dimmed = await Array.fromAsync(holder.slice(0, 3), (frame) =>
      sharp(frame).linear(0.3, 20).toBuffer(),
    )
    expect(await present(dimmed)).toBe('turn')
    expect(t.errors).toEqual([])

    writeFileSync(join(models.path, 'minifasnet-v2.onnx'), 'damaged')
    t.services.frames = startReader()
    expect(await present(holder)).toBe('turn')
    expect(String(t.errors)).toMatch(/passive liveness check failed.*minifasnet-v2/)
  },
)
