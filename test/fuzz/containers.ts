/** The checks that run on an image file before a library decodes it. */
import { ok } from 'node:assert'
import { checkHeicNotTruncated } from '../../src/image/codecs/heic.ts'
import { appendEndOfImage } from '../../src/platform/node/images/jpeg-repair.ts'
import { findFullTiffImage } from '../../src/platform/node/images/tiff-pages.ts'
import type { FuzzTarget } from './mutator.ts'

export const jpeg: FuzzTarget = {
  createMutant(mutator) {
    const encodeSegment = (marker: number, body: number[]): Buffer =>
      Buffer.concat([
        Buffer.of(0xff, marker),
        mutator.encodeUint32(mutator.mutateField(body.length + 2), false).subarray(2),
        Buffer.from(body),
      ])
    const file = Buffer.concat([
      Buffer.of(0xff, 0xd8),
      encodeSegment(0xe0, [...mutator.nextBytes(4)]),
      encodeSegment(mutator.pick([0xc0, 0xc2]), [8, 0, 8, 0, 8, 1, 1, 0x11, 0]),
      encodeSegment(0xda, [1, 1, 0, 0, 63, 0]),
      mutator.nextBytes(8),
      Buffer.alloc(mutator.pick([0, 0, 8])),
    ])
    return mutator.corruptBytes(file, 0.7)
  },
  read(bytes) {
    const repaired = appendEndOfImage(bytes)
    ok(!repaired || repaired.at(-1) === 0xd9, 'the repaired file has no end marker')
    return repaired !== undefined
  },
}

export const tiff: FuzzTarget = {
  createMutant(mutator) {
    const littleEndian = mutator.nextBoolean(0.5)
    const encodeLong = (value: number): Buffer =>
      mutator.encodeUint32(mutator.mutateField(value), littleEndian)
    const encodeShort = (value: number): Buffer =>
      encodeLong(littleEndian ? value : value << 16).subarray(0, 2)
    const encodeEntry = (tag: number, value: number): Buffer[] => [
      encodeShort(tag),
      encodeShort(4),
      encodeLong(1),
      encodeLong(value),
    ]
    const [firstOffset, secondOffset] = [8, 38]
    const encodeDirectory = (nextOffset: number): Buffer[] => [
      encodeShort(2),
      ...encodeEntry(254, mutator.nextInteger(2)),
      ...encodeEntry(mutator.pick([262, 330, 330, 50_706]), secondOffset),
      encodeLong(nextOffset),
    ]
    const file = Buffer.concat([
      Buffer.from(littleEndian ? 'II*\0' : 'MM\0*'),
      encodeLong(firstOffset),
      ...encodeDirectory(secondOffset),
      ...encodeDirectory(mutator.pick([0, firstOffset])),
    ])
    return mutator.corruptBytes(file, 0.5)
  },
  read(bytes) {
    const { page = 0, tiff: { subifd = 0 } = {} } = findFullTiffImage(bytes)
    ok(Math.max(page, subifd) < 64, 'the directory index is out of range')
    return true
  },
}

export const heic: FuzzTarget = {
  createMutant(mutator) {
    const boxes = ['ftyp', 'meta', 'mdat'].flatMap((type) => {
      const body = mutator.nextBytes(8 + mutator.nextInteger(8))
      return [mutator.encodeUint32(mutator.mutateField(body.length + 8), false), Buffer.from(type), body]
    })
    return mutator.corruptBytes(Buffer.concat(boxes), 0.5)
  },
  read(bytes) {
    checkHeicNotTruncated(bytes)
    return true
  },
}
