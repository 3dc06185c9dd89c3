import { readFileSync } from 'node:fs'
import sharp from 'sharp'
import { describe, expect, it, onTestFinished, vi } from 'vitest'
import { computeIou } from '../../src/face/face.ts'
import { readPicture } from '../../src/platform/node/images/image-file.ts'
import { PhotoPool } from '../../src/workflows/photo-pool.ts'
import { readPhoto } from '../../src/workflows/read-photo.ts'
import { readPhotos } from '../../src/workflows/read-photos.ts'
import { createBlankImage, getPortraitPath } from '../support/portraits.ts'
import { getSharedDataPath, noSharedData } from '../support/shared.ts'
import { createUserProject } from '../support/user-project.ts'

const { runNode } = createUserProject()

function isRunning(pid) {
  try {
    return process.kill(pid, 0)
  } catch {
    return false
  }
}

describe.skipIf(noSharedData)('readPhoto', () => {
  it('returns boxes in upright coordinates for a large photo with EXIF rotation', async () => {
    const [{ box }] = (await readPhoto(getPortraitPath('001'))).faces
    const upright = await sharp(getPortraitPath('001')).resize(3200).extend({ right: 800 }).toBuffer()
    const huge = await sharp(upright).rotate(-90).withMetadata({ orientation: 6 }).jpeg().toBuffer()
    const { width, height, faces } = await readPhoto(huge)
    expect([width, height, faces.length]).toEqual([4000, 3200, 1])
    const scaled = { x: 5 * box.x, y: 5 * box.y, width: 5 * box.width, height: 5 * box.height }
    expect(computeIou(faces[0].box, scaled)).toBeGreaterThan(0.9)
  })

  it('analyzes a small face in a large photo at full resolution', async () => {
    const margins = { left: 3000, right: 2600, top: 1500, bottom: 2100, background: '#bbb' }
    const huge = await sharp(getPortraitPath('001')).resize(300).extend(margins).jpeg().toBuffer()
    const [reduced, whole] = [await readPhoto(huge), await readPhoto(await readPicture(huge))]
    expect(computeIou(reduced.faces[0].box, whole.faces[0].box)).toBeGreaterThan(0.85)
    expect(reduced.faces[0].quality.problems).toEqual(whole.faces[0].quality.problems)
  })

  it.each([
    ['grayscale', (image) => image.toColourspace('b-w').jpeg()],
    ['CMYK', (image) => image.toColourspace('cmyk').jpeg()],
    ['transparent', (image) => image.ensureAlpha(0.9).png()],
    ['cut by the edge', (image) => image.extract({ left: 0, top: 0, width: 410, height: 640 }).jpeg()],
  ])('detects the face in a photo that is %s', async (_, transform) => {
    const photo = await transform(sharp(getPortraitPath('001'))).toBuffer()
    expect((await readPhoto(photo, { describe: true, thumbnails: true })).faces).toHaveLength(1)
  })

  it('returns the same faces from a pool for a path, bytes or a decoded image', async () => {
    const [pool, path] = [new PhotoPool({ size: 1 }), getSharedDataPath('london', '002', 'smiling.jpg')]
    const expected = await readPhoto(path, { describe: true })
    for (const photo of [path, readFileSync(path), await readPicture(path)]) {
      expect(await pool.read(photo, { describe: true })).toEqual(expected)
    }
    await pool.close()
  })
})

describe('PhotoPool', () => {
  it('preserves input order and continues after an unreadable file', async () => {
    const sides = [900, 20, 0, 300, 40, 50, 0, 60, 70]
    const photos = await Promise.all(sides.map((side) => (side ? createBlankImage(side) : new Uint8Array(9))))
    const widths = []
    for await (const result of readPhotos(photos)) widths.push(result.error ? 0 : result.width)
    expect(widths).toEqual(sides)
  })

  it('retries a photo when its process dies, and leaves no process running after close', async () => {
    const [pool, photo] = [new PhotoPool({ size: 1 }), await createBlankImage(50)]
    await pool.read(photo)
    const [first] = pool.processes
    process.kill(first, 'SIGSTOP')
    const pending = pool.read(photo)
    await new Promise(setImmediate)
    process.kill(first, 'SIGKILL')
    expect(await pending).toEqual({ width: 50, height: 50, faces: [] })
    const [second] = pool.processes
    await pool.close()
    expect([first, second].map(isRunning)).toEqual([false, false])
    await expect(pool.read(photo)).rejects.toThrow(/closed/)
  })

  it('kills a process on timeout, retries the photo once, and then continues with the next', async () => {
    const [pool, photo] = [new PhotoPool({ size: 1 }), await createBlankImage(50)]
    await pool.read(photo)
    const [first] = pool.processes
    process.kill(first, 'SIGSTOP')
    vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] })
    onTestFinished(() => void vi.useRealTimers())
    const [timedOut, next] = [pool.read(photo).catch((error) => error), pool.read(photo)]
    await new Promise(setImmediate)
    vi.advanceTimersByTime(60_000)
    while (pool.processes[0] === first) await new Promise(setImmediate)
    vi.advanceTimersByTime(60_000)
    expect((await timedOut).message).toMatch(/no answer in 60 s/)
    expect(await next).toEqual({ width: 50, height: 50, faces: [] })
    await pool.close()
  })

  it('throws for an invalid option instead of reporting the photo as unreadable', async () => {
    const pending = readPhotos(Array(8).fill(await createBlankImage(20)), { search: 'far' as never })
    await expect(pending.next()).rejects.toThrow(/search/)
  })

  it('does not keep the program alive when left open', () => {
    const program = `import { PhotoPool } from 'facespace'
      const photo = { width: 9, height: 9, channels: 1, data: new Uint8Array(81) }
      console.log((await new PhotoPool().read(photo)).width)`
    // The worker inherits standard error, so this call returns only after the worker has exited too.
    expect(runNode('--input-type=module', '-e', program)).toBe('9\n')
  })
})
