import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import * as fc from 'fast-check'
import sharp from 'sharp'
import { describe, expect, it } from 'vitest'
import { InputError } from '../../src/core/errors.ts'
import { decodeBmp } from '../../src/image/codecs/bmp.ts'
import { decodePnm } from '../../src/image/codecs/pnm.ts'
import { decodeGrayPng } from '../../src/platform/node/images/gray-png.ts'
import { readPicture, writePng } from '../../src/platform/node/images/image-file.ts'
import { createTempDirectory } from '../support/files.ts'
import { getSharedDataPath, noSharedData } from '../support/shared.ts'

const ramp = { width: 16, height: 16, channels: 1, data: Uint8Array.from({ length: 256 }, (_, i) => i) }
const colorImage = {
  width: 32,
  height: 16,
  channels: 3,
  data: Uint8Array.from({ length: 1536 }, (_, i) => i * 37),
}
const toSharp = ({ data, ...raw }) => sharp(data, { raw })
const concatBytes = (header, raster) => Buffer.concat([Buffer.from(header), Buffer.from(raster)])
const computeMeanDifference = (a, b) => {
  expect([a.width, a.height, a.channels]).toEqual([b.width, b.height, b.channels])
  return a.data.reduce((sum, value, i) => sum + Math.abs(value - b.data[i]), 0) / a.data.length
}
const getFormatSample = (...parts) => getSharedDataPath('formats', ...parts)

describe('PGM and PPM', () => {
  it('decodes plain, binary and 16-bit files identically, even when pixels are whitespace bytes', async () => {
    const pixels = fc.uint8Array({ minLength: 6, maxLength: 6 })
    await fc.assert(
      fc.property(
        pixels,
        fc.constantFrom('\n', '\r\n', ' ', '# note\n'),
        fc.boolean(),
        (data, whitespace, isGray) => {
          const [reference, binary, width] = isGray ? ['P2', 'P5', 3] : ['P3', 'P6', 1]
          const createHeader = (kind, maxValue) => [kind, width, 2, maxValue, ''].join(whitespace)
          const expected = { width, height: 2, channels: isGray ? 1 : 3, data }
          expect(decodePnm(concatBytes(createHeader(binary, 255), data))).toEqual(expected)
          expect(decodePnm(concatBytes(createHeader(reference, 255), data.join(' ')))).toEqual(expected)
          expect(
            decodePnm(
              concatBytes(
                createHeader(binary, 65535),
                [...data].flatMap((v) => [v, v]),
              ),
            ),
          ).toEqual(expected)
        },
      ),
      { seed: 1, numRuns: 500 },
    )
  })

  it.each([
    ['P5 2 2 255\nabc', /cut off/],
    ['P2 2 2 255\n1 2 3', /cut off/],
    ['P2 1 1 15\n16', /above the file's white/],
    ['P5 0 2 255\n', /0×2/],
    ['P5 1 1 0\na', /white is 0/],
    ['P5 20000 20000 255\n', /limit is 250 megapixels/],
  ])('rejects %j', (text, message) => expect(readPicture(Buffer.from(text))).rejects.toThrow(message))
})

/** A BMP of one row. `rest` follows the first 40 bytes of the header, and belongs to it. */
function createBmp({ width, bits, compression = 0, rest = [], palette = [] }, body) {
  const size = 40 + 4 * rest.length
  const words = [
    0,
    0,
    14 + size + 4 * palette.length,
    size,
    width,
    1,
    (bits << 16) | 1,
    compression,
    0,
    0,
    0,
    0,
    0,
  ]
  return concatBytes('BM', [
    ...Buffer.from(Uint32Array.from([...words, ...rest, ...palette]).buffer),
    ...body,
  ])
}

describe('BMP', () => {
  const unusedMasks = Array.from({ length: 21 }, () => 0)
  const runLengthHeader = { width: 5, bits: 8, compression: 1, palette: [0, 0x090909] }

  it.each([
    ['white at 16 bits', { width: 1, bits: 16 }, [255, 127], [255]],
    ['a new header without masks', { width: 1, bits: 32, rest: unusedMasks }, [1, 2, 3, 0], [3, 2, 1]],
    [
      'one bit of alpha',
      { width: 2, bits: 16, compression: 3, rest: [0x7c00, 0x3e0, 0x1f, 0x8000] },
      [0, 128, 0, 0],
      [0, 255],
    ],
    ['runs and literals', runLengthHeader, [2, 1, 0, 3, 0, 1, 0, 0, 0, 1], [9, 9, 0, 9, 0]],
  ])('reads %s', async (_, header, body, pixels) => {
    expect([...(await readPicture(createBmp(header, body))).data]).toEqual(pixels)
  })

  it('returns a complete image or throws an InputError for any corruption', async () => {
    const files = fc.constantFrom(
      createBmp(runLengthHeader, [2, 1, 0, 2, 1, 0, 0, 3, 0, 1, 0, 0, 0, 1]),
      createBmp({ width: 2, bits: 16, compression: 3, rest: [0xf800, 0x7e0, 0x1f] }, [1, 2, 3, 4]),
      createBmp({ width: 3, bits: 4, palette: [0, 0xff] }, [1, 16]),
    )
    // The upper bytes of the dimensions are excluded: a valid run-length file may be huge.
    const offsets = fc.nat(80).filter((offset) => offset < 19 || offset === 22 || offset > 25)
    const edits = fc.array(fc.tuple(offsets, fc.oneof(fc.nat(32), fc.nat(255))), { maxLength: 3 })
    const property = fc.property(files, edits, fc.nat(200), (original, changes, length) => {
      const file = Buffer.from(original.subarray(0, length))
      for (const [offset, value] of changes) file[offset] = value
      try {
        const { width, height, channels, data } = decodeBmp(file)
        return data.length === width * height * channels
      } catch (error) {
        return error instanceof InputError
      }
    })
    await fc.assert(property, { seed: 1, numRuns: 3000 })
  })
})

describe('readPicture', () => {
  it('preserves the values of a grayscale file, at 8 and 16 bits', async () => {
    const createGray8 = () => toSharp(ramp).toColourspace('b-w')
    const createGray16 = () =>
      sharp(
        Uint16Array.from(ramp.data, (v) => v * 257),
        { raw: { width: 16, height: 16, channels: 1 } },
      ).toColourspace('grey16')
    for (const file of [
      createGray8().png(),
      createGray8().tiff({ compression: 'lzw' }),
      createGray8().webp({ lossless: true }),
      createGray16().png(),
    ]) {
      expect(await readPicture(await file.toBuffer(), { grey: true })).toEqual(ramp)
    }
  })

  it('decodes small grayscale PNGs exactly, and reports truncated ones', async () => {
    const dimensions = fc.integer({ min: 1, max: 40 })
    const pixels = fc.uint8Array({ minLength: 1600, maxLength: 1600 })
    await fc.assert(
      fc.property(
        dimensions,
        dimensions,
        pixels,
        fc.boolean(),
        async (width, height, all, adaptiveFiltering) => {
          const image = { width, height, channels: 1, data: all.slice(0, width * height) }
          const file = await toSharp(image).toColourspace('b-w').png({ adaptiveFiltering }).toBuffer()
          expect(await decodeGrayPng(file)).toEqual(image)
          await expect(readPicture(file.subarray(0, -25))).rejects.toThrow(/cut off/)
        },
      ),
      { seed: 1, numRuns: 50 },
    )
  })

  it('applies the EXIF orientation of a grayscale PNG', async () => {
    const file = await toSharp(ramp).toColourspace('b-w').withMetadata({ orientation: 3 }).png().toBuffer()
    const { data } = await readPicture(file, { grey: true })
    expect([data[0], data[255]]).toEqual([255, 0])
  })

  it('converts color to the same gray in every format', async () => {
    const expected = await readPicture(concatBytes('P6 32 16 255\n', colorImage.data), { grey: true })
    expect(expected.data[0]).toBe(Math.round(0.587 * 37 + 0.114 * 74))
    for (const file of [toSharp(colorImage).png(), toSharp(colorImage).webp({ lossless: true })]) {
      expect(await readPicture(await file.toBuffer(), { grey: true })).toEqual(expected)
    }
  })

  it.each(['srgb', 'b-w', 'rgb16', 'grey16'])('composites transparent %s over white', async (space) => {
    const pixels = { width: 2, height: 1, channels: 4, data: Uint8Array.of(0, 0, 0, 0, 0, 0, 0, 255) }
    const file = await toSharp(pixels).toColourspace(space).png().toBuffer()
    expect([...(await readPicture(file, { grey: true })).data]).toEqual([255, 0])
  })

  it('downscales to maxSide and never upscales', async () => {
    for (const file of [
      concatBytes('P6 32 16 255\n', colorImage.data),
      await toSharp(colorImage).jpeg().toBuffer(),
    ]) {
      expect(await readPicture(file, { maxSide: 8 })).toMatchObject({ width: 8, height: 4, channels: 3 })
      expect(await readPicture(file, { maxSide: 99 })).toMatchObject({ width: 32, height: 16 })
    }
  })

  it('round-trips a PNG, whatever its extension', async () => {
    const path = join(createTempDirectory({}), 'picture.jpg')
    for (const image of [ramp, colorImage]) {
      await writePng(path, image)
      expect(await readPicture(path)).toEqual(image)
    }
  })

  it.each(['jpeg', 'png', 'webp', 'tiff', 'gif'])(
    'rejects a truncated %s, and names the file',
    async (kind) => {
      const original = await toSharp(colorImage).resize(200).toFormat(kind).toBuffer()
      for (const fraction of [0.1, 0.5, 0.9]) {
        const path = join(
          createTempDirectory({ cut: original.subarray(0, original.length * fraction) }),
          'cut',
        )
        await expect(readPicture(path)).rejects.toThrow(/cut" \(.*cut off/)
      }
    },
  )

  it('rejects a JPEG that declares too many pixels', async () => {
    const file = await toSharp(ramp).jpeg().toBuffer()
    file.writeUInt32BE(0x80008000, file.indexOf(Buffer.of(0xff, 0xc0)) + 5)
    await expect(readPicture(file)).rejects.toThrow(/32768×32768 pixels, and the limit/)
  })

  it('reads a JPEG with the quirks of phones and webcams, but rejects one with missing data', async () => {
    const original = await toSharp(colorImage).resize(200).jpeg().toBuffer()
    const splice = (offset, drop, ...bytes) => Buffer.from([...original].toSpliced(offset, drop, ...bytes))
    const scan = original.indexOf(Buffer.of(0xff, 0xda))
    for (const file of [splice(scan, 0, 0, 0, 1), splice(scan + 11, 3, 0, 0, 0)]) {
      expect(await readPicture(file)).toEqual(await readPicture(original))
      await expect(readPicture(file.subarray(0, -500))).rejects.toThrow(/cut off/)
    }
    await expect(readPicture(splice(scan + 100, 1000))).rejects.toThrow(/damaged/)
  })

  it('downscales a grayscale JPEG like its decoded pixels', async () => {
    const file = await toSharp(ramp).resize(800).toColourspace('b-w').jpeg().toBuffer()
    const decoded = concatBytes('P5 800 800 255\n', (await readPicture(file)).data)
    expect(
      computeMeanDifference(
        await readPicture(file, { maxSide: 90 }),
        await readPicture(decoded, { maxSide: 90 }),
      ),
    ).toBeLessThan(2)
  })

  it('rejects a floating-point TIFF, which would decode as black', async () => {
    const file = await toSharp(colorImage).toColourspace('scrgb').tiff({ compression: 'none' }).toBuffer()
    await expect(readPicture(file)).rejects.toThrow(/floating-point/)
  })

  it('rejects SVG', async () => {
    const svg = Buffer.from('<svg xmlns="http://www.w3.org/2000/svg" width="2" height="2"/>')
    await expect(readPicture(svg)).rejects.toThrow(/content is not JPEG/)
  })
})

describe.skipIf(noSharedData)('real files', () => {
  it('applies all eight EXIF orientations', async () => {
    const read = (n) =>
      readPicture(getFormatSample('exif-orientation', `Landscape_${n}.jpg`), { maxSide: 90 })
    const upright = await read(1)
    for (let n = 2; n <= 8; n++) expect(computeMeanDifference(await read(n), upright)).toBeLessThan(3)
  })

  it('decodes every BMP variant like its reference file', async () => {
    const read = (name) => readPicture(getFormatSample('bmp', `${name}.bmp`))
    const variantsByReference = {
      pal1: ['pal1wb'],
      pal4: ['pal4rle'],
      pal8: ['pal8-0', 'pal8os2', 'pal8rle', 'pal8topdown', 'pal8v4', 'pal8v5'],
      rgb24: ['rgb24pal', 'rgb32', 'rgb32bf'],
    }
    for (const [reference, variants] of Object.entries(variantsByReference)) {
      for (const name of variants)
        expect(computeMeanDifference(await read(name), await read(reference)), name).toBe(0)
    }
    for (const name of ['rgb16', 'rgb16-565'])
      expect(computeMeanDifference(await read(name), await read('rgb24'))).toBeLessThan(5)
  })

  it('rejects truncated BMP and HEIC files', async () => {
    const bmps = readdirSync(getFormatSample('bmp')).filter((name) => name.endsWith('.bmp'))
    for (const path of [
      getFormatSample('heic', 'arrow.heic'),
      ...bmps.map((name) => getFormatSample('bmp', name)),
    ]) {
      const original = readFileSync(path)
      const width = readPicture(original.subarray(0, original.length * 0.9)).then((image) => image.width)
      await expect(width).rejects.toThrow(InputError)
    }
  }, 30_000)

  it('reads HEIC upright', async () => {
    expect(await readPicture(getFormatSample('heic', 'arrow.heic'), { maxSide: 400 })).toMatchObject({
      width: 300,
      height: 400,
    })
  }, 30_000)

  it('converts CMYK to RGB', async () => {
    const [cmyk, rgb] = await Promise.all(
      ['cmyk', 'rgb'].map((kind) => readPicture(getFormatSample('pillow', `pil_sample_${kind}.jpg`))),
    )
    expect(computeMeanDifference(cmyk, rgb)).toBeLessThan(30)
  })
})
