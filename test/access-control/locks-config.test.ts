import * as fc from 'fast-check'
import { describe, expect, it } from 'vitest'
import {
  lockConfigSchema,
  LockController,
  mergeStoredPassword,
  redactLockConfig,
} from '../../src/access-control/devices/locks/index.ts'
import { getDoorTopic } from '../../src/access-control/devices/locks/mqtt.ts'

const parseConfig = (input: unknown) => lockConfigSchema.parse(input)
const broker = { kind: 'mqtt', url: 'mqtts://127.0.0.1:8883', username: 'door' }
const stored = parseConfig({ ...broker, password: 'hunter2' })

describe('lock configuration', () => {
  it.each([
    { ...broker, url: 'mqtt://door:hunter2@127.0.0.1' },
    { ...broker, url: 'http://127.0.0.1' },
    { ...broker, prefix: 'doors/#' },
    { ...broker, discoveryPrefix: '$SYS' },
    { kind: 'shelly', url: 'http://127.0.0.1/relay/0' },
    { kind: 'tasmota', url: 'http://127.0.0.1?password=hunter2' },
    { kind: 'tasmota', url: 'http://127.0.0.1', relay: 0 },
    { kind: 'esphome', url: 'http://127.0.0.1', name: '..' },
    { kind: 'esphome', url: 'http://127.0.0.1', name: 'a/b/open' },
  ])('rejects %j without quoting a password', (input) => {
    const { error } = lockConfigSchema.safeParse(input)
    expect(error?.message).toBeDefined()
    expect(error?.message).not.toContain('hunter2')
  })

  it('exposes only hasPassword, and keeps the password when the view is saved back', () => {
    const view = redactLockConfig(stored)
    expect(view).toMatchObject({ hasPassword: true })
    expect(JSON.stringify(view)).not.toContain('hunter2')
    expect(mergeStoredPassword(parseConfig(view), stored)).toEqual(stored)
  })

  it('replaces or removes the password on request', () => {
    for (const password of ['new', '']) {
      expect(mergeStoredPassword(parseConfig({ ...broker, password }), stored)).toMatchObject({ password })
    }
  })

  it.each([
    { url: 'mqtts://127.0.0.2:8883' },
    { url: 'mqtts://127.0.0.1:8884' },
    { url: 'mqtt://127.0.0.1:8883' },
    { ca: 'another' },
  ])('requires the password again after the change %j', (change) =>
    expect(() => mergeStoredPassword(parseConfig({ ...broker, ...change }), stored)).toThrow(
      /password again/,
    ),
  )

  it('encodes any door ID as one topic level', async () => {
    const id = fc.string({ unit: fc.constantFrom(...'a/+#\0é %'), minLength: 1 })
    const property = fc.property(id, (door) =>
      /^facespace\/[\w%]+\/unlock$/.test(getDoorTopic(stored as never, door, 'unlock')),
    )
    await fc.assert(property, { seed: 1 })
  })
})

describe('an unlock', () => {
  const command = { id: 'a', doorId: 'lab', config: parseConfig(undefined), seconds: 5, expiresAt: 3000 }

  it('is simulated by default, and is not repeated', async () => {
    const locks = new LockController(() => 0)
    expect((await locks.unlock(command)).outcome).toBe('simulated')
    expect((await locks.unlock(command)).outcome).toBe('failed')
  })

  it.each([{ expiresAt: 0 }, { expiresAt: NaN }, { seconds: 0 }, { seconds: 0.01 }])(
    'fails with %o',
    async (change) => {
      expect((await new LockController(() => 0).unlock({ ...command, ...change })).outcome).toBe('failed')
    },
  )
})
