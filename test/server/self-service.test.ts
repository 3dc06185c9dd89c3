import { afterAll, beforeAll, describe, expect, it, vi } from 'vitest'
import { encryptTemplate } from '../../src/access-control/faces/templates.ts'
import { deliverMail, runMaintenance } from '../../src/access-control/index.ts'
import { createBearerHeader, startTestServer } from '../support/server.ts'
import { parseLink, startMailServer } from '../support/smtp.ts'

const PIN = '830571'
const HOUR_MS = 3_600_000
let server, mail, door, groupIds
let personCount = 0

beforeAll(async () => {
  ;[server, mail] = [await startTestServer({ keep: true }), await startMailServer()]
  groupIds = [(await server.admin('POST /api/groups', { name: 'Staff' })).body.id]
  door = await server.addDoor('Front', groupIds[0])
  await server.admin('PUT /api/mail', mail.settings)
})
afterAll(() => server.close().then(mail[Symbol.asyncDispose]))

const connect = (secret) => server.as(createBearerHeader(secret))
const importRoster = async (text, query = '') =>
  (
    await server.admin(`POST /api/people/import${query}`, Buffer.from(text), {
      'content-type': 'application/octet-stream',
    })
  ).body

/** Advances the clock in steps that keep the administrator's session open. */
async function advanceHours(hours) {
  for (let step = 0; step < 2 * hours; step++) {
    server.site.advance(HOUR_MS / 2)
    await server.admin('GET /api/settings')
  }
}

async function readMailbox(email) {
  await deliverMail(server.site)
  // The server's own dispatcher may hold the lease.
  await vi.waitUntil(async () => (await server.admin('GET /api/mail/outbox')).body.pendingCount === 0, 30_000)
  return mail.messages.filter(({ recipients }) => recipients[0] === email)
}

async function addPerson(fields = {}) {
  const number = ++personCount
  const person = {
    name: `Person ${number}`,
    reference: `r${number}`,
    email: `p${number}@example.org`,
    groupIds,
    ...fields,
  }
  const { id } = (await server.admin('POST /api/people', person)).body
  const [path, card] = [`/api/people/${id}`, `5550${number}`]
  await server.admin(`PUT ${path}/card`, { card })
  const createLink = async (body = {}) =>
    connect((await server.admin(`POST ${path}/personal-link`, body)).body.secret)
  async function enter(pin = PIN) {
    const { token } = (await door.kiosk('POST /api/kiosk/attempts', { card })).body
    return (await door.kiosk('POST /api/kiosk/attempts/confirm', { token, pin })).body.state
  }
  return { ...person, id, path, card, createLink, enter }
}

describe('an invitation', () => {
  it('is mailed, and lets a person who declines a face choose a PIN and enter', async () => {
    const person = await addPerson({ name: 'Zoë <b@example.org>' })
    expect((await server.admin(`POST ${person.path}/invitation`)).body.mailed).toBe(true)
    const [message] = await readMailbox(person.email)
    expect(message.text).toMatch('Hello, Zoë <b@example.org>.')
    expect(parseLink(message).url).toMatch(`${server.url}/enrol/#`)
    const invitee = connect(parseLink(message).secret)
    expect((await invitee('PUT /api/invitation/pin', { pin: '123456' })).body.message).toMatch('too easy')
    await invitee('PUT /api/invitation/pin', { pin: PIN })
    expect((await invitee('GET /api/invitation')).body).toMatchObject({ hasPin: true, canRequestLink: true })
    await invitee('DELETE /api/invitation')
    expect((await invitee('PUT /api/invitation/pin', { pin: '597042' })).status).toBe(401)
    expect(await person.enter()).toBe('granted')
  })

  it('goes into the CSV file for a missing or shared address, and is not mailed again while it is open', async () => {
    const [own] = [await addPerson({ name: 'Bulk own' }), await addPerson({ name: 'Bulk none', email: null })]
    await addPerson({ name: 'Bulk shared A', email: 'office@example.org' })
    const shared = await addPerson({ name: 'Bulk shared B', email: 'Office@example.org' })
    const invite = async (fields = {}) =>
      (await server.admin('POST /api/people/invitations', { search: 'bulk', ...fields })).body
    const first = await invite()
    expect(first).toMatchObject({ invited: 4, mailed: 1 })
    expect(first.csv.match(/Bulk \w+/g)).toEqual(['Bulk none', 'Bulk shared', 'Bulk shared'])
    expect(await invite()).toMatchObject({ invited: 3, mailed: 0 })
    const [message] = await readMailbox(own.email)
    expect((await connect(parseLink(message).secret)('GET /api/invitation')).status).toBe(200)
    expect(await invite({ resend: true })).toMatchObject({ invited: 4, mailed: 1 })
    expect(await invite({ byMail: false })).toMatchObject({ invited: 4, mailed: 0 })
    expect((await server.admin(`POST ${shared.path}/invitation`, { byMail: true })).body.message).toMatch(
      'Someone else has the address',
    )
    await server.anyone('POST /api/me/link', { email: 'office@example.org' })
    expect(await readMailbox('office@example.org')).toEqual([])
  })
})

describe('a personal link', () => {
  it('changes the PIN and withdraws a lost card, of its own person only, and mails a notice of each', async () => {
    const [person, other] = [await addPerson(), await addPerson()]
    const me = await person.createLink()
    await me('PUT /api/me/pin', { pin: PIN })
    expect(await person.enter()).toBe('granted')
    const getCardId = async ({ path }) => (await server.admin(`GET ${path}`)).body.cards[0]?.id
    expect((await me(`DELETE /api/me/cards/${await getCardId(other)}`)).status).toBe(404)
    await me(`DELETE /api/me/cards/${await getCardId(person)}`)
    expect(await person.enter()).not.toBe('granted')
    await importRoster(`reference,card\n${person.reference},${person.card}`, '?allow=all')
    expect(await getCardId(person)).toBeUndefined()
    const subjects = (await readMailbox(person.email)).map(({ subject }) => subject)
    expect(subjects.toSorted()).toEqual([
      'Your door PIN was set at facespace',
      'Your door card was reported lost at facespace',
    ])
  })

  it("exports the person's whole record, with no secret and nothing of anyone else, and erases their face", async () => {
    const person = await addPerson()
    const me = await person.createLink()
    await me('PUT /api/me/pin', { pin: PIN })
    for (let count = 0; count < 21; count++) await person.enter()
    await server.admin(`PUT ${person.path}/consent`, { version: '1' })
    const template = encryptTemplate(server.site, person.id, 'pending', [
      { descriptor: 'test', vector: new Uint8Array(4) },
    ])
    await server.site.write((trx) => trx.insertInto('templates').values(template).execute())
    expect((await me('GET /api/me')).body.events).toHaveLength(20)
    const { body, text } = await me('GET /api/me/export')
    expect(body).toMatchObject({
      person: { email: person.email, hasPin: true },
      templates: [{ status: 'pending', photoCount: 1 }],
    })
    expect(body.events.slice(0, 2)).toMatchObject([
      { kind: 'person.exported', by: 'you' },
      { by: 'staff', consentWording: expect.stringMatching('I agree') },
    ])
    expect(
      body.events.filter(({ outcome, doorName }) => outcome === 'granted' && doorName === 'Front'),
    ).toHaveLength(21)
    expect(new Set(text.match(/[\da-f-]{36}/g))).toEqual(new Set([person.id, ...groupIds]))
    expect(text).not.toMatch(new RegExp(`admin|argon2|"${person.card}"`))
    await me('DELETE /api/me/consent')
    expect((await me('GET /api/me')).body).toMatchObject({
      templates: [],
      person: { consent: null, refusal: { kind: 'withdrawn' } },
    })
  })

  it.each([
    ['is revoked', ({ path }) => server.admin(`DELETE ${path}/personal-link`)],
    ['expires', () => advanceHours(1)],
    ["'s person is erased", ({ path }) => server.admin(`DELETE ${path}`)],
    [
      "'s person gets another address",
      ({ path }) => server.admin(`PATCH ${path}`, { email: 'edited@example.org' }),
    ],
    [
      "'s person gets another address from a roster",
      ({ reference }) => importRoster(`id,email\n${reference},imported@example.org`),
    ],
  ])('stops working, with its invitation, when it %s', async (_, endLink) => {
    const person = await addPerson()
    const me = await person.createLink({ hours: 1 })
    const invitee = connect((await me('POST /api/me/invitation')).body.secret)
    expect((await invitee('GET /api/invitation')).body.name).toBe(person.name)
    await endLink(person)
    expect([(await me('GET /api/me')).status, (await invitee('GET /api/invitation')).status]).toEqual([
      401, 401,
    ])
    await runMaintenance(server.site)
    expect(
      await server.site.db
        .selectFrom('links')
        .selectAll()
        .where('subject', '=', person.id)
        .where('expiresAt', '>', server.site.clock())
        .execute(),
    ).toEqual([])
  })

  it('is replaced by a new one, ended by signing out, and throttled across links', async () => {
    const person = await addPerson()
    const [first, second] = [await person.createLink(), await person.createLink()]
    expect((await first('GET /api/me')).status).toBe(401)
    for (let count = 0; count < 10; count++) expect((await second('GET /api/me/export')).status).toBe(200)
    expect((await second('DELETE /api/me/link')).status).toBe(204)
    expect((await second('GET /api/me')).status).toBe(401)
    expect((await (await person.createLink())('PUT /api/me/pin', { pin: PIN })).status).toBe(429)
  })

  it('is mailed on request, with the same responses for an unknown address, and whatever the Host header', async () => {
    const person = await addPerson()
    for (const email of [person.email.toUpperCase(), 'nobody@example.org']) {
      const statuses = []
      for (let count = 0; count < 4; count++)
        statuses.push((await server.anyone('POST /api/me/link', { email }, { host: 'localhost:1' })).status)
      expect(statuses).toEqual([204, 204, 204, 429])
    }
    const links = (await readMailbox(person.email)).map(parseLink)
    expect(links).toHaveLength(3)
    for (const { url, secret } of links) {
      expect(url).toBe(`${server.url}/me/#${secret}`)
      expect((await connect(secret)('GET /api/me')).body.person.id).toBe(person.id)
    }
    expect(await readMailbox('nobody@example.org')).toEqual([])
  })

  it('can be mailed by an operator, who can neither see nor redirect it', async () => {
    const [person, operator] = [await addPerson(), server.as(await server.signIn('operator'))]
    expect((await operator(`POST ${person.path}/personal-link`)).status).toBe(403)
    expect((await operator(`PATCH ${person.path}`, { email: 'operator@example.org' })).status).toBe(403)
    expect(await operator(`POST ${person.path}/personal-link/mail`)).toMatchObject({ status: 204, text: '' })
    expect(await readMailbox(person.email)).toHaveLength(1)
    expect((await operator('POST /api/people', { name: 'New', email: 'new@example.org' })).body.email).toBe(
      'new@example.org',
    )
  })
})

describe("a roster's e-mail column", () => {
  it('reads the usual forms, skips what is no address, and warns of a shared one', async () => {
    const cells = [
      ' A@Example.org ',
      'mailto:b@example.org',
      'C D <c@example.org>',
      'n/a',
      '#N/A',
      'e@example.org; f@example.org',
      '',
      'a@example.org',
    ]
    const rows = cells.map((cell, index) => `e${index},Name,"${cell}",home@example.org`)
    const report = await importRoster(['Student ID,Name,E-mail Address,Contact email', ...rows].join('\n'))
    expect(report.added.map(({ email }) => email)).toEqual([
      'a@example.org',
      'b@example.org',
      'c@example.org',
      null,
      null,
      null,
      null,
      'a@example.org',
    ])
    expect(report).toMatchObject({ applied: true, skipped: [{ line: 5 }, { line: 6 }, { line: 7 }] })
    expect(report.warnings.join(' ')).toMatch(/Not used: "Contact email".*Lines 2 and 9 have a@example.org/)
  })

  it('does not undo a correction that was made by hand, and logs no address', async () => {
    const { path, reference, email, id } = await addPerson()
    await server.admin(`PATCH ${path}`, { email: 'corrected@example.org' })
    const getEmail = async () => (await server.admin(`GET ${path}`)).body.email
    expect((await importRoster(`id,email\n${reference},${email}`)).counts.held).toBe(1)
    expect(await getEmail()).toBe('corrected@example.org')
    await importRoster(`id,email\n${reference},${email}`, '?allow=all')
    expect(await getEmail()).toBe(email)
    expect((await server.admin(`GET /api/audit?personId=${id}`)).text).not.toMatch('@example.org')
  })
})
