import { ok } from 'node:assert'
import { parseList } from '../../src/datasets/list.ts'
import { parsePairs } from '../../src/datasets/pairs.ts'
import type { FuzzTarget } from './mutator.ts'
import { encodeDelimited } from './tables.ts'

export const list: FuzzTarget = {
  createMutant(mutator) {
    const boxHeadings = mutator.pick([[], ['x', 'y', 'w', 'h'], ['x1', 'y1', 'x2', 'y2']])
    const entries = ['ann', 'bo', '"c, y"'].map((label, i) => [
      `photos/${i}.jpg`,
      label,
      ...boxHeadings.map((_, j) => mutator.mutateDecimal(10 * j)),
    ])
    const header = mutator.nextBoolean(0.8) ? [['path', 'label', ...boxHeadings]] : []
    return encodeDelimited([...header, ...entries], mutator)
  },
  read(bytes) {
    for (const { path, label, box } of parseList(bytes, 'mutant.csv')) {
      ok(path && label, 'an entry has no path or no label')
      ok(
        !box || (Object.values(box).every(Number.isFinite) && box.width > 0 && box.height > 0),
        'a box is invalid',
      )
    }
    return true
  },
}

export const pairs: FuzzTarget = {
  createMutant(mutator) {
    const createNumber = (): string => mutator.mutateDecimal(1 + mutator.nextInteger(9))
    const createFold = (): string[][] => [
      ['ann', createNumber(), createNumber()],
      ['ann', createNumber(), 'bo', createNumber()],
    ]
    const header = mutator.nextBoolean(0.7) ? [[mutator.mutateDecimal(2), mutator.mutateDecimal(1)]] : []
    return encodeDelimited([...header, ...createFold(), ...createFold()], mutator)
  },
  read(bytes) {
    for (const { fold, images } of parsePairs(bytes, 'mutant.txt'))
      ok(
        Number.isInteger(fold) && images.every(({ label, number }) => label && number >= 0),
        'a pair is invalid',
      )
    return true
  },
}
