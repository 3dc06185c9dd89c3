import { setImmediate } from 'node:timers/promises'
import * as fc from 'fast-check'
import { afterAll, beforeAll, expect, it } from 'vitest'
import { getChangedFields, saveEdits } from '../../web/admin/edits.ts'
import { ALWAYS_OPEN_WINDOWS, startTestServer } from '../support/server.ts'

let server
beforeAll(async () => void (server = await startTestServer({ keep: true })))
afterAll(() => server.close())

/** Each kind of record, with the values that an editor may choose for each of its fields. */
async function createRecords({ admin }) {
  const create = async (path, body) => (await admin(`POST ${path}`, body)).body.id
  const groupIds = [
    await create('/api/groups', { name: 'A' }),
    await create('/api/groups', { name: 'B' }),
  ].toSorted()
  const account = { username: 'edited', password: 'three unrelated words', role: 'operator' }
  return [
    {
      path: '/api/settings',
      choices: {
        name: ['One', 'Two', 'Three'],
        timeZone: ['UTC', 'Asia/Tokyo'],
        retentionDays: [30, 365, 2000],
      },
    },
    {
      path: `/api/people/${await create('/api/people', { name: 'Zero' })}`,
      choices: {
        name: ['One', 'Two', 'Three'],
        validUntil: [null, '2030-01-01', '2031-01-01'],
        groupIds: [[], groupIds.slice(1), groupIds],
      },
    },
    {
      path: `/api/doors/${await create('/api/doors', { name: 'Zero' })}`,
      choices: { name: ['One', 'Two'], unlockSeconds: [3, 5, 9], lockdown: [true, false] },
    },
    {
      path: `/api/accounts/${await create('/api/accounts', account)}`,
      choices: { role: ['operator', 'auditor', 'administrator'], disabled: [true, false] },
    },
    { path: `/api/groups/${groupIds[0]}`, choices: { name: ['One', 'Two', 'Three'] } },
  ]
}

it('never gives a field a value that its last editor did not choose, in any order of two administrators', async () => {
  const clients = [server.admin, server.as(await server.signIn('administrator'))]
  const counts = { saved: 0, conflictsOnPage: 0, conflictsOnServer: 0 }
  for (const { path, choices } of await createRecords(server)) {
    const getFields = (record) => {
      const values = { ...record, groupIds: record.groups?.map(({ id }) => id).toSorted() }
      return Object.fromEntries(Object.keys(choices).map((name) => [name, values[name]]))
    }
    const readFields = async () => getFields((await server.admin(`GET ${path}`)).body)
    const input = fc.record(
      Object.fromEntries(Object.entries(choices).map(([name, values]) => [name, fc.constantFrom(...values)])),
      { requiredKeys: [] },
    )
    const inputs = fc.array(input, { minLength: 1, maxLength: 3 })
    const orders = fc.array(fc.nat(1), { minLength: 18, maxLength: 18 })
    const property = fc.asyncProperty(orders, fc.tuple(inputs, inputs), async (order, editorInputs) => {
      const expected = await readFields()
      // Requests are sent one at a time, and `order` chooses which editor's is next.
      const requests = []
      const enqueue = (request) =>
        new Promise((resolve, reject) => {
          requests.push(() => request().then(resolve, reject))
        })
      async function runEditor(client, typedInputs) {
        const load = () => enqueue(async () => (await client(`GET ${path}`)).body)
        for (const typed of typedInputs) {
          const base = await load()
          const shown = getFields(base)
          const edits = getChangedFields(shown, { ...shown, ...typed })
          const save = (change) =>
            enqueue(async () => {
              const { status } = await client(`PATCH ${path}`, change)
              expect([200, 409]).toContain(status)
              counts[status === 200 ? 'saved' : 'conflictsOnServer']++
              for (const name of status === 200 ? Object.keys(edits) : []) {
                expect(expected[name], `the overwritten ${name} was on the editor's screen`).toEqual(
                  shown[name],
                )
                expected[name] = typed[name]
              }
              expect(await readFields()).toEqual(expected)
            })
          await saveEdits({ load, save, getFields }, base, edits).catch((error) => {
            if (!error.message.startsWith('Someone else')) throw error
            counts.conflictsOnPage++
          })
        }
      }
      const editors = Promise.all(clients.map((client, index) => runEditor(client, editorInputs[index])))
      editors.catch(() => {})
      for (let step = 0; requests.length > 0; step++) {
        await requests.splice(order[step] % requests.length, 1)[0]()
        await setImmediate()
      }
      await editors
    })
    await fc.assert(property, { seed: 15, numRuns: 25 })
  }
  for (const [name, count] of Object.entries(counts)) expect(count, name).toBeGreaterThan(5)
})

it('refuses an outdated version of rules, and accepts a change that has no version', async () => {
  const { admin, addDoor } = server
  const groupId = (await admin('POST /api/groups', { name: 'Staff' })).body.id
  const path = `/api/doors/${(await addDoor('Front', groupId)).id}/rules`
  const { version } = (await admin(`GET ${path}`)).body
  const rules = [{ groupId, windows: ALWAYS_OPEN_WINDOWS }]
  expect((await admin(`PUT ${path}`, { rules: [], version })).status).toBe(200)
  expect((await admin(`PUT ${path}`, { rules, version })).body).toMatchObject({ error: 'conflict' })
  expect((await admin(`GET ${path}`)).body.items).toEqual([])
  expect((await admin(`PUT ${path}`, { rules })).status).toBe(200)
})

it("refuses a version from before a roster import, or from before a change of a lock's password", async () => {
  const { admin } = server
  const person = (await admin('POST /api/people', { name: 'A', reference: 'r1' })).body
  await admin('POST /api/people/import', 'id,name,last day\nr1,A,2030-01-01', { 'content-type': 'text/csv' })
  expect((await admin(`PATCH /api/people/${person.id}`, { name: 'B', version: person.version })).status).toBe(
    409,
  )

  const lock = { kind: 'shelly', url: 'http://127.0.0.1:9', password: 'first' }
  const { id, version } = (await admin('POST /api/doors', { name: 'Back', lock })).body
  await admin(`PATCH /api/doors/${id}`, { lock: { ...lock, password: 'second' } })
  expect((await admin(`PATCH /api/doors/${id}`, { lock, version })).status).toBe(409)
})

it('ends a session that has sent only background requests for an hour', async () => {
  const { site, admin } = server
  const poll = async () =>
    (await admin('GET /api/session', undefined, { 'x-background-request': '1' })).status
  site.advance(59 * 60_000)
  expect(await poll()).toBe(200)
  site.advance(2 * 60_000)
  expect(await poll()).toBe(401)
})
