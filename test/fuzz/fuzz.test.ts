import { describe, expect, it } from 'vitest'
import { fuzz, PARSERS } from './fuzz.ts'

describe('mutated files', () => {
  it.each(Object.keys(PARSERS))('are parsed or rejected within the resource limits: %s', async (name) => {
    const { read, rejected, examples } = await fuzz({ name, files: 1000, seed: 1 })
    expect(examples).toEqual([])
    // The run is only meaningful if many mutants are accepted and many are rejected.
    expect(Math.min(read, rejected)).toBeGreaterThan(50)
  })
})

describe('the fuzzer', () => {
  const fuzzFaultyTarget = (name, limits) =>
    fuzz({ name, files: 1, seed: 1, module: './faulty-targets.ts', limits })

  it.each([
    ['throws', /RangeError/],
    ['reserves', /runaway allocation/],
  ])('reports a parser that %s', async (name, problem) => {
    expect((await fuzzFaultyTarget(name)).examples).toEqual([
      { file: 0, problem: expect.stringMatching(problem) },
    ])
  })

  it.each([
    ['hangs', { seconds: 0.3, megabytes: 512 }, /file 0 exceeded the time limit/],
    ['grows', { seconds: 10, megabytes: 256 }, /file 0 exceeded the memory limit/],
  ])('stops a parser that %s', (name, limits, message) =>
    expect(fuzzFaultyTarget(name, limits)).rejects.toThrow(message),
  )
})
