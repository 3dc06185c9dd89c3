import { globSync, readFileSync } from 'node:fs'
import sharp from 'sharp'
import { beforeAll, describe, expect, it } from 'vitest'
import { checkLiveness, detect, installNetworks } from '../../src/index.ts'
import { useModelsDirectory, WEIGHT_MIRROR } from '../support/networks.ts'
import { getSharedDataPath, noSharedData } from '../support/shared.ts'

const readFrames = (kind: string) =>
  globSync(getSharedDataPath('nuaa', kind, '0002/*.jpg'))
    .toSorted()
    .slice(0, 3)
    .map((path) => readFileSync(path))

it('names the command that installs the missing network', async () => {
  await expect(checkLiveness('photo.jpg')).rejects.toThrow('facespace models install minifasnet')
  await expect(checkLiveness([])).rejects.toThrow('There are 0 frames')
})

describe.skipIf(noSharedData)('checkLiveness', () => {
  let live: Buffer[], prints: Buffer[]
  beforeAll(async () => {
    const models = useModelsDirectory()
    await installNetworks(['minifasnet'], { from: WEIGHT_MIRROR })
    ;[live, prints] = [readFrames('bona-fide'), readFrames('print')]
    return () => models[Symbol.dispose]()
  })

  it('passes a live face and refuses a print, in a photo and in frames', async () => {
    expect(await checkLiveness(live[0])).toEqual({ live: true, score: expect.closeTo(1, 1), frameCount: 1 })
    expect(await checkLiveness(live)).toMatchObject({ live: true, frameCount: 3 })
    for (const input of [prints[0], prints])
      expect(await checkLiveness(input)).toMatchObject({ live: false, reason: 'low-score' })
  })

  it('refuses a print among live frames', async () => {
    expect(await checkLiveness([...live, prints[0]])).toMatchObject({ live: false, reason: 'low-score' })
  })

  it('refuses one image repeated as every frame, even in different files', async () => {
    const frames = [live[0], Buffer.concat([live[0], Buffer.of(0)]), await sharp(live[0]).png().toBuffer()]
    expect(await checkLiveness(frames)).toMatchObject({ live: false, reason: 'repeated', frameCount: 1 })
  })

  it('says why an image cannot be judged', async () => {
    const [{ box }] = await detect(live[0])
    const images = {
      'no-face': sharp(live[0]).linear(0, 128),
      'too-dark': sharp(live[0]).linear(0.17, 0),
      cropped: sharp(live[0]).extract({ left: box.x, top: box.y, width: box.width, height: box.height }),
    }
    for (const [reason, image] of Object.entries(images))
      expect(await checkLiveness(await image.toBuffer())).toMatchObject({ live: false, reason })
  })
})
