import { globSync, readFileSync } from 'node:fs'
import { expect, it } from 'vitest'

// These functions return promises. A test that drops the promise passes even when its property is false.
it('awaits every fast-check run', () => {
  const calls = globSync('test/**/*.ts').flatMap((file) =>
    readFileSync(file, 'utf8')
      .split('\n')
      .flatMap((line, index) =>
        /\bfc\.(assert|sample)\(/.test(line) ? [`${file}:${index + 1}: ${line.trim()}`] : [],
      ),
  )
  expect(calls.length).toBeGreaterThan(0)
  expect(calls.filter((call) => !/\bawait fc\.(assert|sample)\(/.test(call))).toEqual([])
})
