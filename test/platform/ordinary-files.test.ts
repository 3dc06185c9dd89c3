import { mkdirSync, writeFileSync } from 'node:fs'
import { join, relative } from 'node:path'
import sharp from 'sharp'
import { describe, expect, it } from 'vitest'
import { findPictures, openDataset, readPicture, readSamples } from '../../src/index.ts'
import { createPgm, createTempDirectory } from '../support/files.ts'

const SIDE = 64
const pixels = Uint8Array.from(
  { length: 3 * SIDE * SIDE },
  (_, i) => 40 + ((i / 3) % SIDE) + 50 * (i % 3) + (i % 7),
)
const createPipeline = () => sharp(pixels, { raw: { width: SIDE, height: SIDE, channels: 3 } })
const computeMeanError = ({ data }) =>
  data.reduce((sum, value, i) => sum + Math.abs(value - pixels[i]), 0) / pixels.length

/** An uncompressed little-endian TIFF. Each page is `{ side, data, tags }`; a page with `isSubIfd` belongs to the first. */
function createTiff(pages, { reverseTags = false } = {}) {
  const PAGE_BYTES = 2 ** 15
  const file = Buffer.alloc(8 + pages.length * PAGE_BYTES)
  file.write('II*\0\x08', 'latin1')
  let length = 0
  pages.forEach(({ side, data = new Uint8Array(side * side).fill(side), tags }, index) => {
    const [start, next] = [8 + index * PAGE_BYTES, pages[index + 1]]
    const entries = Object.entries({
      256: side,
      257: side,
      258: 8,
      259: 1,
      262: 1,
      273: start + 256,
      277: 1,
      278: side,
      279: data.length,
      ...(next?.isSubIfd && { 330: start + PAGE_BYTES }),
      ...tags,
    })
    if (reverseTags) entries.reverse()
    file.writeUInt16LE(entries.length, start)
    entries.forEach(([tag, value], i) =>
      file.set(Buffer.from(Uint32Array.of(Number(tag) + (4 << 16), 1, value).buffer), start + 2 + 12 * i),
    )
    if (next && !next.isSubIfd) file.writeUInt32LE(start + PAGE_BYTES, start + 2 + 12 * entries.length)
    file.set(data, start + 256)
    length = start + 256 + data.length
  })
  return file.subarray(0, length)
}

describe('a JPEG with no end-of-image marker', () => {
  it.each([false, true])('is read only if every pixel is there (progressive: %s)', async (progressive) => {
    const file = await createPipeline().jpeg({ progressive }).toBuffer()
    const expected = await readPicture(file)
    for (const cutLength of [1, 2]) expect(await readPicture(file.subarray(0, -cutLength))).toEqual(expected)
    for (let length = 20; length < file.length - 3; length++) {
      const isAtMarker = file[length] === 0xff
      if (isAtMarker || length % 23 === 0)
        await expect(readPicture(file.subarray(0, length))).rejects.toThrow(/cut off/)
    }
    const zeroFilled = Buffer.from(file).fill(0, file.length - 40)
    await expect(readPicture(zeroFilled).then(({ width }) => width)).rejects.toThrow(/cut off/)
  })

  it('may also have invalid scan parameters', async () => {
    const file = await createPipeline().jpeg().toBuffer()
    const expected = await readPicture(file)
    file[file.indexOf(Buffer.of(0xff, 0xda)) + 12] = 0
    expect(await readPicture(file.subarray(0, -2))).toEqual(expected)
    await expect(readPicture(file.subarray(0, -40))).rejects.toThrow(/cut off/)
  })
})

it('reads AVIF, unless it is truncated', async () => {
  const file = await createPipeline().avif({ effort: 0, quality: 90 }).toBuffer()
  expect(computeMeanError(await readPicture(file))).toBeLessThan(3)
  await expect(readPicture(file.subarray(0, -20))).rejects.toThrow(/AVIF file is damaged or cut off/)
})

describe('a TIFF', () => {
  it.each(['labq', 'labs', 'lab'])('is converted from %s', async (space) => {
    const image = await readPicture(
      await createPipeline().toColourspace(space).tiff({ compression: 'none' }).toBuffer(),
    )
    expect(image.channels).toBe(3)
    expect(computeMeanError(image)).toBeLessThan(2)
  })

  it('is converted from 8-bit CIELAB', async () => {
    const midGray = Uint8Array.from({ length: 3 * 4 * 4 }, (_, i) => (i % 3 === 0 ? 128 : 0))
    const { data } = await readPicture(createTiff([{ side: 4, data: midGray, tags: { 262: 8, 277: 3 } }]), {
      grey: true,
    })
    expect([...data]).toEqual(Array(16).fill(expect.closeTo(119, -0.5)))
  })

  it('may have unsorted tags, but may not be truncated', async () => {
    const file = createTiff([{ side: SIDE }], { reverseTags: true })
    expect(await readPicture(file)).toEqual(await readPicture(createTiff([{ side: SIDE }])))
    await expect(readPicture(file.subarray(0, -500))).rejects.toThrow(/cut off/)
  })

  const thumbnail = { side: 8, tags: { 254: 1 } }

  it.each([false, true])(
    'gives the full image that follows a thumbnail (sub-image: %s)',
    async (isSubIfd) => {
      expect(await readPicture(createTiff([thumbnail, { side: SIDE, isSubIfd }]))).toMatchObject({
        width: SIDE,
      })
    },
  )

  it.each([
    [
      [thumbnail, { side: SIDE, isSubIfd: true, tags: { 262: 32_803 } }],
      /camera raw file: export it as JPEG/,
    ],
    [[{ side: 8, tags: { 50_706: 1 } }], /camera raw file/],
    [[thumbnail], /only a thumbnail/],
  ])('is refused if only its thumbnail can be decoded (%#)', (pages, message) =>
    expect(readPicture(createTiff(pages))).rejects.toThrow(message),
  )

  it('is refused under the name of a raw file', async () => {
    const root = createTempDirectory({ 'a.NEF': createTiff([{ side: 8 }]) })
    await expect(readPicture(join(root, 'a.NEF'))).rejects.toThrow(/camera raw file/)
  })
})

describe('a directory', () => {
  const listLabels = async (root, options) =>
    (await openDataset(root, options)).samples.map(({ label }) => label)

  it("takes no person from a file server's own directories", async () => {
    const names = [
      'ann',
      '#recycle',
      '@Recycle',
      '@Recently-Snapshot',
      'lost+found',
      '#snapshot',
      'ann/@eaDir',
    ]
    expect(
      await listLabels(
        createTempDirectory(Object.fromEntries(names.map((name) => [`${name}/1.pgm`, createPgm()]))),
      ),
    ).toEqual(['ann'])
  })

  it('normalizes labels, also those of a pattern', async () => {
    const root = createTempDirectory({ 'Jose\u0301/1.pgm': createPgm(), 'José /2.pgm': createPgm() })
    expect(await listLabels(root)).toEqual(['José', 'José'])
    expect(await listLabels(root, { labelPattern: /(José)/ })).toEqual(['José', 'José'])
  })

  it('reports the files that findPictures skips, except hidden ones', async () => {
    const root = createTempDirectory({ '1.pgm': createPgm(), '2.jxl': 'x', '3.cr3': 'x', '.DS_Store': 'x' })
    const skipped = []
    await findPictures([root], { onSkipped: ({ path }) => skipped.push(relative(root, path)) })
    expect(skipped.toSorted()).toEqual(['2.jxl', '3.cr3'])
  })

  it.runIf(process.platform === 'linux')(
    'reads Latin-1 file names, but does not guess a label from one',
    async () => {
      const root = createTempDirectory({ 'Zoë/1.pgm': createPgm(1) })
      const toLatin1Path = (directory, name) =>
        Buffer.concat([Buffer.from(`${join(root, directory)}/`), Buffer.from(name, 'latin1')])
      mkdirSync(toLatin1Path('Zoë', 'été'))
      writeFileSync(toLatin1Path('Zoë', 'été/café.pgm'), createPgm(2))
      expect((await readSamples((await openDataset(root)).samples)).map(({ data }) => data[0])).toEqual([
        1, 2,
      ])
      await expect(readPicture(String(toLatin1Path('Zoë', 'été/café.pgm')))).rejects.toThrow(
        /name is not UTF-8/,
      )
      mkdirSync(toLatin1Path('', 'José'))
      writeFileSync(toLatin1Path('', 'José/1.pgm'), createPgm())
      await expect(openDataset(root)).rejects.toThrow(/"Jos\\udce9" is not UTF-8.*Rename it/)
    },
  )
})

describe('the box columns of a list', () => {
  async function openList(list) {
    const image = Buffer.from([...Buffer.from('P5 4 4 255\n'), ...Array(16).keys()])
    return (await openDataset(join(createTempDirectory({ 'a.pgm': image, 'list.csv': list }), 'list.csv')))
      .samples
  }

  it.each([
    'path,label,x,y,width,height\na.pgm,Ann,1,2,3,2',
    'Datei;X;Y;W;H;Wer\na.pgm;1,0;2;3;2;Ann',
    'filename,width,height,class,xmin,ymin,xmax,ymax\na.pgm,4,4,Ann,1,2,4,4',
    'path,label,x0,y0,x1,y1\na.pgm,Ann,1,2,4,4',
    'path,label,Top,Right,Bottom,Left\na.pgm,Ann,2,4,4,1',
    'path,label,width,height,bbox_x,bbox_y,bbox_w,bbox_h\na.pgm,Ann,4,4,1,2,3,2',
    'path,label,x_center,y_center,w,h\na.pgm,Ann,2.5,3,3,2',
  ])('select the region in %j', async (list) => {
    const [sample] = await openList(list)
    expect(sample).toMatchObject({ label: 'Ann', box: { x: 1, y: 2, width: 3, height: 2 } })
    expect([...(await sample.read()).data]).toEqual([9, 10, 11, 13, 14, 15])
  })

  it('may be empty', async () => {
    expect((await openList('path,label,x,y,w,h\na.pgm,Ann,,,,'))[0].box).toBeUndefined()
  })

  it.each([
    ['path,label,x,y,w,h\na.pgm,Ann,0.1,0.1,0.5,0.5', /line 2: .* is not a box in pixels/],
    ['path,label,x,y,w,h\na.pgm,Ann,,1,2,2', /line 2: .* is not a box/],
    ['path,label,x,y,w,h\na.pgm,Ann,9,9,2,2', /line 2: .*box is outside its 4×4 pixels/],
    ['path;label;x;y;w;h\na.pgm;Ann;1.200;2;3;2,5', /line 2: "1.200" may have a thousands separator/],
    ['path,label,bbox\na.pgm,Ann,1 2 3 2', /line 1: .*Split it/],
  ])('are refused in %j', (list, message) =>
    expect(openList(list).then(readSamples)).rejects.toThrow(message),
  )
})
