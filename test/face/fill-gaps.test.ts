import * as fc from 'fast-check'
import { expect, it } from 'vitest'
import { computeIntersectionArea, fillTrackGaps } from '../../src/face/index.ts'

it('covers a moving face in every frame, although detection misses it for up to a second', async () => {
  const gaps = fc.array(fc.integer({ min: 0, max: 10 }), { minLength: 1, maxLength: 8 })
  await fc.assert(
    fc.property(gaps, fc.integer({ min: -8, max: 8 }), (gapLengths, speed) => {
      const isDetected = [
        false,
        true,
        ...gapLengths.flatMap((length) => [...Array(length).fill(false), true]),
        false,
      ]
      const faces = isDetected.map((_, frame) => ({ x: speed * frame, y: 0, width: 100, height: 100 }))
      const { boxesByFrame, trackCount } = fillTrackGaps(
        faces.map((box, frame) => (isDetected[frame] ? [box] : [])),
        10,
      )
      expect(trackCount).toBe(1)
      for (const [frame, face] of faces.entries())
        expect(computeIntersectionArea(boxesByFrame[frame][0], face)).toBeGreaterThan(0.9 * 100 * 100)
    }),
    { seed: 1 },
  )
})
