import { execFileSync } from 'node:child_process'
import {
  copyFileSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import sharp from 'sharp'
import { afterAll, beforeAll, describe, expect, it, onTestFinished, vi } from 'vitest'
import {
  blurFaces,
  identifyPhoto,
  identifyVideo,
  readPicture,
  saveModel,
  trainOnPhotos,
} from '../../src/index.ts'
import { noClips } from '../support/clips.ts'
import { composeSideBySide, getPortraitPath } from '../support/portraits.ts'
import { runCli } from './run-cli.ts'

describe.skipIf(noClips)('video and blurring', () => {
  let root, model
  const ffmpeg = (line) => execFileSync('ffmpeg', ['-v', 'error', '-y', ...line.split(' ')], { cwd: root })
  const identifyTracks = async (file) =>
    (await runCli(root, 'identify all.model --json --', file)).parseJsonLines()[0].tracks

  beforeAll(async () => {
    root = mkdtempSync(join(tmpdir(), 'facespace-video-'))
    const photos = { ann: getPortraitPath('001'), bo: getPortraitPath('004') }
    const labeled = Object.entries(photos).map(([label, photo]) => ({ label, photo }))
    ;({ model } = await trainOnPhotos(labeled))
    await saveModel(join(root, 'all.model'), model)
    await saveModel(join(root, 'ann.model'), (await trainOnPhotos(labeled.slice(0, 1))).model)
    // One second each of Ann, a stranger and Bo.
    for (const [i, photo] of [photos.ann, getPortraitPath('030'), photos.bo].entries())
      await sharp(photo)
        .resize(180, 240)
        .toFile(join(root, `${i}.png`))
    ffmpeg(
      '-framerate 1 -i %d.png -f lavfi -i sine=d=3 -r 4 -t 3 -pix_fmt yuv420p -metadata title=Secret clip.mp4',
    )
    writeFileSync(join(root, 'pair.jpg'), await composeSideBySide([photos.ann, 240], [photos.bo, 240]))
  })
  afterAll(() => rmSync(root, { recursive: true }))

  const expectedTracks = [
    { label: 'ann', start: 0, end: 1 },
    { label: null, start: 1, end: 2 },
    { label: 'bo', start: 2, end: 3 },
  ]

  it("gives each person's time ranges, whatever the file is called", async () => {
    copyFileSync(join(root, 'clip.mp4'), join(root, '-concat:clip %d'))
    expect(await identifyTracks('-concat:clip %d')).toEqual(expectedTracks)
  })

  it('finds a face of 60 pixels in a 720p frame', async () => {
    ffmpeg('-i 0.png -vf scale=-2:120,pad=1280:720:900:100 -pix_fmt yuv420p small.mp4')
    expect(await identifyTracks('small.mp4')).toMatchObject([{ label: 'ann' }])
  })

  it('turns a rotated video upright', async () => {
    ffmpeg('-i clip.mp4 -vf transpose=1 -t 0.5 sideways.mp4')
    // A quarter turn in the track header's matrix, as a phone writes it.
    const file = readFileSync(join(root, 'sideways.mp4'))
    ;[0, -0x10000, 0, 0x10000, 0].forEach((value, i) =>
      file.writeInt32BE(value, file.indexOf('tkhd') + 44 + 4 * i),
    )
    writeFileSync(join(root, 'rotated.mp4'), file)
    const [{ faces }] = await Array.fromAsync(identifyVideo(model, join(root, 'rotated.mp4')))
    expect(faces[0].label).toBe('ann')
    expect(Math.abs(faces[0].pose.roll)).toBeLessThan(10)
  })

  it('refuses playlists, damaged files and files with no video, and continues with the others', async () => {
    writeFileSync(join(root, 'list.mp4'), 'ffconcat version 1.0\nfile clip.mp4\n')
    ffmpeg('-i clip.mp4 -c copy -movflags faststart whole.mp4')
    const whole = readFileSync(join(root, 'whole.mp4'))
    writeFileSync(join(root, 'cut.mp4'), whole.subarray(0, whole.length / 3))
    ffmpeg('-i clip.mp4 -vn sound.mp4')
    const { status, parseJsonLines } = await runCli(
      root,
      'identify all.model list.mp4 cut.mp4 sound.mp4 0.png --json',
    )
    expect(status).toBe(1)
    expect(parseJsonLines().map(({ error }) => error)).toEqual([
      undefined,
      expect.stringContaining('not a video file'),
      expect.stringContaining('cut off'),
      expect.stringContaining('no video stream'),
    ])
  })

  it('says how to install ffmpeg if it is absent', async () => {
    const { PATH } = process.env
    onTestFinished(() => void vi.stubEnv('PATH', PATH))
    vi.stubEnv('PATH', root)
    expect((await runCli(root, 'identify all.model clip.mp4')).stderr).toMatch(/not found.*Install FFmpeg/)
  })

  it('hides everyone in a video but the people of --except, and keeps only its sound', async () => {
    const { parseJsonLines } = await runCli(root, 'blur clip.mp4 --out out.mp4 --except ann.model --json')
    expect(parseJsonLines()[0].blurred).toBeGreaterThan(0)
    // The stranger's track is extended into Ann's last frame.
    expect(await identifyTracks('out.mp4')).toEqual([{ label: 'ann', start: 0, end: 0.75 }])
    const probe = execFileSync('ffprobe', [
      '-v',
      'error',
      '-show_streams',
      '-show_format',
      join(root, 'out.mp4'),
    ])
    expect(`${probe}`).toMatch(/codec_type=audio/)
    expect(`${probe}`).not.toMatch(/Secret/)
  })

  it.each(['mov', 'webm'])('replaces its own .%s output, and no other video', async (extension) => {
    ffmpeg(`-f lavfi -i color=s=33x33:d=0.1 plain.${extension}`)
    for (let run = 0; run < 2; run++)
      expect((await runCli(root, `blur plain.${extension} -o again.${extension}`)).stderr).toBe('')
    expect((await runCli(root, `blur clip.mp4 -o plain.${extension}`)).stderr).toContain('was not replaced')
  })

  it('blurs the photos and videos of a directory, and copies no metadata', async () => {
    mkdirSync(join(root, 'in/sub'), { recursive: true })
    await sharp(join(root, 'pair.jpg'))
      .withExif({ IFD0: { Artist: 'Secret' } })
      .withXmp('<x:xmpmeta xmlns:x="adobe:ns:meta/">Secret</x:xmpmeta>')
      .toFile(join(root, 'in/sub/pair.jpg'))
    ffmpeg('-i clip.mp4 -t 0.5 in/clip.avi')
    expect((await runCli(root, 'blur in --out public')).status).toBe(0)
    expect(readdirSync(join(root, 'public'), { recursive: true }).toSorted()).toEqual([
      'clip.avi.mp4',
      'sub',
      'sub/pair.jpg',
    ])
    expect(readFileSync(join(root, 'public/sub/pair.jpg')).includes('Secret')).toBe(false)
    expect(await identifyPhoto(model, join(root, 'public/sub/pair.jpg'))).toEqual([])
    expect(await identifyTracks('public/clip.avi.mp4')).toEqual([])
  })

  it('hides strangers even if the model names everyone, and does not modify its input', async () => {
    const picture = await readPicture(join(root, 'pair.jpg'))
    const original = picture.data.slice()
    const photo = getPortraitPath('001')
    const { model: except } = await trainOnPhotos([{ label: 'ann', photo }], { falseAccept: 1 })
    const blurred = await blurFaces(picture, { except })
    expect((await identifyPhoto(model, blurred)).map(({ label }) => label)).toEqual(['ann'])
    expect(Buffer.compare(picture.data, original)).toBe(0)
  })
})
