import sharp from 'sharp'
import { describe, expect, it } from 'vitest'
import { EmbeddingCache } from '../../src/face/index.ts'
import { FaceTracker, readPhoto, readPicture, trainOnPhotos } from '../../src/index.ts'
import { getPortraitPath } from '../support/portraits.ts'
import { getSharedDataPath, noSharedData } from '../support/shared.ts'

const readFrame = async (subject, page) =>
  readPicture(
    await sharp(getSharedDataPath(`video/head-turns/head-pose-face-detection-${subject}.gif`), { page })
      .png()
      .toBuffer(),
  )

describe.skipIf(noSharedData)('FaceTracker', () => {
  it('keeps one track for a moving head, and starts another when the person changes', async () => {
    const { model } = await trainOnPhotos([{ label: 'enrolled', photo: await readFrame('female', 0) }])
    const tracker = new FaceTracker(model)
    let faces
    for (let page = 1; page <= 6; page++) faces = await tracker.next(await readFrame('female', page))
    expect(faces).toMatchObject([{ track: 1, frames: 6, label: 'enrolled' }])
    expect(await tracker.next(await readFrame('male', 0))).toMatchObject([{ track: 2, verdict: 'unknown' }])
  })

  it('reuses an embedding for an unchanged face up to the limit, and never for another person', async () => {
    const [ann, bo] = await Array.fromAsync(
      ['001', '002'],
      async (person) => (await readPhoto(getPortraitPath(person))).faces[0].picture,
    )
    const cache = new EmbeddingCache(3)
    const frames = [[ann], [ann], [ann], [ann], [bo], [ann, bo], [], [bo]]
    const sourceFrames = await Array.fromAsync(frames, (pictures, frameIndex) =>
      cache.embedFrame(pictures, async () => frameIndex),
    )
    expect(sourceFrames).toEqual([[0], [0], [0], [3], [4], [5, 4], [], [7]])
  })

  it('processes concurrent calls in order, and continues after an invalid frame', async () => {
    const frame = await readFrame('female', 0)
    const tracker = new FaceTracker((await trainOnPhotos([{ label: 'enrolled', photo: frame }])).model)
    const results = await Promise.allSettled([frame, {}, frame, frame].map((input) => tracker.next(input)))
    expect(results.map(({ value, reason }) => reason?.name ?? value[0].frames)).toEqual([
      1,
      'InputError',
      2,
      3,
    ])
  })
})
