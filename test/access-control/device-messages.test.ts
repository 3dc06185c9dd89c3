import { readFileSync } from 'node:fs'
import * as fc from 'fast-check'
import { expect, it } from 'vitest'
import { parseLevel, parseReaderMessage } from '../../src/access-control/devices/inputs/messages.ts'
import { decodeWiegand } from '../../src/access-control/devices/inputs/wiegand.ts'
import { normalizeCard } from '../../src/access-control/people/card-number.ts'

it.each([
  ['on', ['ON', 'open', 'True', '1', '"on"', '{"id":0,"state":true}', '{"contact":false,"battery":90}']],
  ['off', ['OFF', 'Closed', 'false', '0', '{"state":"closed"}', '{"contact":true}']],
  ['pulse', ['PRESS', '{"state":"pressed"}']],
  [undefined, ['ajar', '{}', 'null', '[1]', '{"state":null}', 'constructor', '2']],
])('reads these payloads as %s', (level, payloads) => {
  for (const payload of payloads) expect(parseLevel(payload)?.level, payload).toBe(level)
})

it('decodes a 26-bit frame in both card formats', () => {
  const frame = 0b0_00001100_0000000101011001_0n
  expect(decodeWiegand(26, frame, 'facility-and-number')).toBe('12,00345')
  expect(decodeWiegand(26, frame, 'number')).toBe('786777')
  expect(decodeWiegand(35, frame, 'number')).toBeUndefined()
})

it.each([
  [26, 8, 16],
  [34, 16, 16],
  [37, 16, 19],
])(
  'decodes every %i-bit frame, and rejects it with any one bit flipped',
  async (bits, facilityBits, numberBits) => {
    const createInteger = (length) => fc.integer({ min: 0, max: 2 ** length - 1 })
    const property = fc.property(
      createInteger(facilityBits),
      createInteger(numberBits),
      fc.nat(bits),
      (facility, number, index) => {
        const data = [...(facility * 2 ** numberBits + number).toString(2).padStart(bits - 2, '0')].map(
          Number,
        )
        const computeParity = (digits) => digits.reduce((a, b) => a ^ b)
        const half = Math.ceil(data.length / 2)
        const frame = BigInt(
          `0b${computeParity(data.slice(0, half))}${data.join('')}${1 - computeParity(data.slice(-half))}`,
        )
        expect(normalizeCard(decodeWiegand(bits, frame, 'facility-and-number'))).toBe(
          normalizeCard(`${facility}:${number}`),
        )
        expect(decodeWiegand(bits, frame ^ (1n << BigInt(index)), 'number')).toBeUndefined()
      },
    )
    // With a comma, the example would be the number 12345 with a thousands separator.
    await fc.assert(property, { seed: 1, examples: [[12, 345, 0]] })
  },
)

it("accepts the manual's reader messages", () => {
  const manual = readFileSync(new URL('../../docs/reference/device-messages.md', import.meta.url), 'utf8')
  const messages = manual.match(/^\{ "id".*"at".*\}$/gm).map(parseReaderMessage)
  const cards = messages.map(
    ({ card, bits, value, pin }) => card ?? pin ?? decodeWiegand(bits, value, 'facility-and-number'),
  )
  expect(cards.map(normalizeCard)).toEqual(['12,345', '12,345', '830571'])
  expect(messages.map(({ at }) => Math.floor(at / 1e5))).toEqual([17988967, 17988967, 17988967])
})

it.each([
  '12345',
  '{"card":"1"}',
  '{"id":"a","card":"1"}',
  '{"at":1,"card":"1"}',
  '{"id":"a","at":1}',
  '{"id":"a\\u0000","at":1,"card":"1"}',
  '{"id":"a","at":1,"bits":26}',
  '{"id":"a","at":1,"bits":26,"value":"x"}',
  '{"id":"a","at":1,"card":1e30}',
])('rejects the reader message %s', (payload) => {
  expect(parseReaderMessage(payload)).toBeUndefined()
})
