import { ok } from 'node:assert'
import { deflateSync } from 'node:zlib'
import { decodeBmp } from '../../src/image/codecs/bmp.ts'
import { decodePnm } from '../../src/image/codecs/pnm.ts'
import type { Picture } from '../../src/image/picture.ts'
import { decodeGrayPng } from '../../src/platform/node/images/gray-png.ts'
import { crc32 } from '../../src/subspace/container.ts'
import type { FuzzTarget } from './mutator.ts'

export function assertValidImage({ width, height, channels, data }: Picture): true {
  ok(
    width > 0 && height > 0 && data.length === width * height * channels,
    'the picture does not fill its size',
  )
  return true
}

/** Uses small buffers, since allocating zlib's default ones takes longer than the rest of a trial. */
export const deflate = (bytes: Buffer): Buffer =>
  deflateSync(bytes, { windowBits: 9, memLevel: 1, chunkSize: 512 })

export const pnm: FuzzTarget = {
  createMutant(mutator) {
    const [kind, width, height] = [
      mutator.pick([2, 3, 5, 6]),
      1 + mutator.nextInteger(4),
      1 + mutator.nextInteger(4),
    ]
    const maxValue = mutator.pick([1, 15, 255, 255, 1023, 65535])
    const count = width * height * (kind % 3 ? 1 : 3)
    const values = Array.from({ length: count }, () => mutator.nextInteger(maxValue + 1))
    const pickWhitespace = (): string => mutator.pick([' ', '\n', '\r\n', '\t', ' # note\n'])
    const header = `P${kind}${[width, height, maxValue].map((value) => pickWhitespace() + mutator.mutateDecimal(value)).join('')}`
    const raster =
      kind < 5
        ? Buffer.from(values.join(pickWhitespace()))
        : Buffer.from(maxValue > 255 ? values.flatMap((value) => [value >> 8, value & 255]) : values)
    return mutator.corruptBytes(
      Buffer.concat([Buffer.from(header + mutator.pick(['\n', '\r\n'])), raster]),
      0.85,
    )
  },
  read: (bytes) => assertValidImage(decodePnm(bytes)),
}

export const png: FuzzTarget = {
  createMutant(mutator) {
    const encodeChunk = (type: string, content: Buffer): Buffer => {
      const body = Buffer.concat([Buffer.from(type), content])
      return Buffer.concat([
        mutator.encodeUint32(mutator.mutateField(content.length), false),
        body,
        mutator.encodeUint32(crc32(body), false),
      ])
    }
    const [width, height] = [1 + mutator.nextInteger(5), 1 + mutator.nextInteger(5)]
    const lines = Array.from({ length: height }, () => [
      mutator.nextBytes(1, 5),
      mutator.nextBytes(width),
    ]).flat()
    const stream = mutator.corruptBytes(deflate(mutator.corruptBytes(Buffer.concat(lines), 0.5)), 0.1)
    const split = mutator.nextInteger(stream.length)
    const dimensions = [width, height].map((dimension) =>
      mutator.encodeUint32(mutator.mutateField(dimension), false),
    )
    const file = Buffer.concat([
      Buffer.from('\x89PNG\r\n\x1a\n', 'latin1'),
      encodeChunk(
        'IHDR',
        mutator.corruptBytes(Buffer.concat([...dimensions, Buffer.of(8, 0, 0, 0, 0)]), 0.1),
      ),
      encodeChunk(mutator.pick(['tEXt', 'pHYs', 'IDAT', 'gAMA']), Buffer.alloc(0)),
      encodeChunk('IDAT', stream.subarray(0, split)),
      encodeChunk('IDAT', stream.subarray(split)),
      encodeChunk('IEND', Buffer.alloc(0)),
    ])
    return mutator.corruptBytes(file, 0.25)
  },
  async read(bytes) {
    const image = await decodeGrayPng(bytes)
    return image !== undefined && assertValidImage(image)
  },
}

export const bmp: FuzzTarget = {
  createMutant(mutator) {
    const [bits, compression] = mutator.pick([
      [1, 0],
      [4, 0],
      [4, 2],
      [8, 0],
      [8, 1],
      [16, 0],
      [16, 3],
      [24, 0],
      [32, 0],
      [32, 3],
    ])
    const [width, height] = [1 + mutator.nextInteger(6), 1 + mutator.nextInteger(6)]
    const extra = mutator.nextBytes(bits <= 8 ? 8 : 12)
    const fields = [54 + extra.length, 40, width, height, (bits << 16) | 1, compression]
    const isRunLength = compression === 1 || compression === 2
    const body = isRunLength
      ? Buffer.concat([mutator.nextBytes(2 * mutator.nextInteger(8), 5), Buffer.of(0, 1)])
      : mutator.nextBytes(4 * width * height)
    const header = fields.map((field) => mutator.encodeUint32(mutator.mutateField(field), true))
    return mutator.corruptBytes(
      Buffer.concat([Buffer.from('BM'), Buffer.alloc(8), ...header, Buffer.alloc(20), extra, body]),
      0.5,
    )
  },
  read: (bytes) => assertValidImage(decodeBmp(bytes)),
}
