import { readFile } from 'node:fs/promises'
import sharp from 'sharp'
import { afterAll, describe, expect, it } from 'vitest'
import { enrollPerson, getCaptureAdvice } from '../../src/access-control/enrollment/index.ts'
import { createFrameReader, estimateErrorRates, GalleryCache } from '../../src/access-control/faces/index.ts'
import { deletePerson } from '../../src/access-control/people/erasure.ts'
import { updatePerson } from '../../src/access-control/people/people.ts'
import { PhotoPool } from '../../src/workflows/photo-pool.ts'
import { noClips, readClipFrames } from '../support/clips.ts'
import { createFakePhotos, createTestDoor } from '../support/door.ts'
import { composeSideBySide, createEnrollmentImages, getPortraitPath } from '../support/portraits.ts'
import { administrator } from '../support/site.ts'

describe('the gallery cache', { timeout: 30_000 }, () => {
  it("loads another server's enrollments, group changes and erasures", async () => {
    const t = await createTestDoor()
    const galleries = new GalleryCache(t.site)
    const getCounts = async () => [
      (await galleries.getCurrent()).gallery.count(),
      (await estimateErrorRates(t.site, { galleries }, t.door.id)).enrolled,
    ]
    expect(await getCounts()).toEqual([0, 0])
    const [first, second] = [await t.addPerson(1), await t.addPerson(2)]
    expect(await getCounts()).toEqual([2, 2])
    await updatePerson(t.site, administrator, first, { groupIds: [] })
    expect(await getCounts()).toEqual([2, 1])
    await deletePerson(t.site, administrator, second)
    await t.addPerson(3, { member: false })
    expect(await getCounts()).toEqual([2, 0])
  })
})

it.each([1, 4])(
  'keeps the recognition rate within 2 points when each of %i people is enrolled twice',
  async (personCount) => {
    const t = await createTestDoor()
    const estimate = async () =>
      (await estimateErrorRates(t.site, t.services, t.door.id)).faceFirst.peopleRecognised
    for (let who = 1; who <= personCount; who++) await t.addPerson(who)
    const expected = await estimate()
    for (let who = 1; who <= personCount; who++) {
      const id = await t.addPerson(100 + who, { face: false, member: false })
      await enrollPerson(t.site, t.services, administrator, id, {
        photos: createFakePhotos(who),
        allowDuplicate: true,
      })
    }
    expect(Math.abs((await estimate()) - expected)).toBeLessThan(0.02)
  },
)

describe('real frames', { timeout: 120_000 }, () => {
  const pool = new PhotoPool({ size: 1 })
  const frames = createFrameReader(pool)
  afterAll(() => pool.close())

  it('are rejected if too large, damaged or not JPEG', async () => {
    const createGrayImage = (side: number) =>
      sharp({ create: { width: side, height: side, channels: 3, background: '#888' } })
    await expect(frames.detectFaces(await createGrayImage(2000).jpeg().toBuffer())).rejects.toThrow(
      /2000×2000/,
    )
    await expect(frames.detectFaces(new Uint8Array(1_000_001))).rejects.toThrow(/1000001 bytes/)
    await expect(frames.detectFaces(await createGrayImage(64).png().toBuffer())).rejects.toThrow(/not a JPEG/)
    await expect(frames.detectFaces(new Uint8Array())).rejects.toThrow(/not a JPEG/)
    await expect(
      frames.detectFaces((await createGrayImage(64).jpeg().toBuffer()).subarray(0, 40)),
    ).rejects.toThrow(/damaged/)
  })

  it.skipIf(noClips)(
    'get advice, and admit an enrolled head that turns but not with another card',
    async () => {
      const t = await createTestDoor(frames)
      const clip = await readClipFrames('woman')
      const pair = await composeSideBySide([getPortraitPath('001'), 400], [getPortraitPath('002'), 400])
      expect(await getCaptureAdvice(t.services, pair)).toMatchObject({ usable: false, faces: 2 })
      for (const [index, photo] of [clip.frontal, await readFile(getPortraitPath('001'))].entries()) {
        const id = await t.addPerson(index + 1, { face: false })
        await enrollPerson(t.site, t.services, administrator, id, {
          photos: (await createEnrollmentImages(photo)).map((file) => file.toString('base64')),
        })
      }
      for (const card of ['C1', 'C2'])
        await t.perform(await t.start(card), ({ prompt }) =>
          prompt === 'centre' ? clip.frontal : clip[prompt!].at(-1)!,
        )
      expect(await t.reasons()).toEqual(['card-and-face', 'wrong-face'])
    },
  )
})
