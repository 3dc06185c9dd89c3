import { setImmediate } from 'node:timers/promises'
import { expect, it } from 'vitest'
import { mapInOrder } from '../../src/platform/node/concurrency.ts'

const items = Array.from({ length: 40 }, (_, i) => i)
const resolveLater = async (item) => {
  for (let tick = 0; tick < (item * 7) % 5; tick++) await setImmediate()
  return item
}

it('yields in order, and buffers at most `concurrency` results', async () => {
  const [results, leads] = [[], []]
  const map = (item) => (leads.push(item - results.length), resolveLater(item))
  for await (const result of mapInOrder(items, map, { concurrency: 4 }))
    results.push(await resolveLater(result))
  expect(results).toEqual(items)
  expect(Math.max(...leads)).toBeGreaterThan(1)
  expect(Math.max(...leads)).toBeLessThanOrEqual(5)
})

it('throws the first failure in order, after the results before it', async () => {
  const results = []
  const map = async (item) =>
    (await resolveLater(item)) >= 2 ? Promise.reject(new Error(`item ${item}`)) : item
  const consume = async () => {
    for await (const result of mapInOrder(items, map)) results.push(result)
  }
  await expect(consume()).rejects.toThrow('item 2')
  expect(results).toEqual([0, 1])
})
