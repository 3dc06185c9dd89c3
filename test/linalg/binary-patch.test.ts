import * as fc from 'fast-check'
import { expect, it } from 'vitest'
import { createPatch } from '../../scripts/compile-kernels.ts'
import { applyPatch } from '../../src/linalg/binary-patch.ts'

it('rebuilds any binary from its patch', async () => {
  const part = fc.uint8Array({ maxLength: 80, size: 'max' })
  const property = fc.property(part, part, part, (head, inserted, tail) => {
    const [base, target] = [Buffer.concat([head, tail]), Buffer.concat([tail, inserted, head, tail])]
    expect([...applyPatch(base, createPatch(base, target))]).toEqual([...target])
  })
  await fc.assert(property, { seed: 1 })
})
