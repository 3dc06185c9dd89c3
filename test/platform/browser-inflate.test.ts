import { deflateSync } from 'node:zlib'
import * as fc from 'fast-check'
import { describe, expect, it } from 'vitest'
import { inflateInBrowser } from '../../src/platform/browser/inflate.ts'

describe('inflateInBrowser', () => {
  it('round-trips deflated data within the size limit', async () => {
    await fc.assert(
      fc.property(fc.uint8Array({ minLength: 1, maxLength: 40_000, size: 'max' }), (bytes) => {
        const compressed = new Uint8Array(deflateSync(bytes))
        expect(Buffer.compare(inflateInBrowser(compressed, bytes.length, false), bytes)).toBe(0)
        expect(() => inflateInBrowser(compressed, bytes.length - 1, false)).toThrow(RangeError)
      }),
      { seed: 1, numRuns: 15 },
    )
  })

  it('detects a corrupted byte', () => {
    const compressed = new Uint8Array(deflateSync(new Uint8Array(100), { level: 0 }))
    compressed[50] = 1
    expect(() => inflateInBrowser(compressed, 100, false)).toThrow('checksum')
  })
})
