import { request } from 'node:http'
import Fastify from 'fastify'
import { afterAll, beforeAll, expect, it } from 'vitest'
import { isAccountOnly, PERMISSIONS } from '../../src/access-control/policy/permissions.ts'
import { registerAuthorization } from '../../src/server/access.ts'
import { resolveAddress } from '../../src/server/address.ts'
import { createBearerHeader, getCookieHeader, PASSWORD, startTestServer } from '../support/server.ts'

let server, operations, credentials
const ROLES = ['administrator', 'operator', 'auditor']

const createKeyHeader = async (input) => ({
  'x-api-key': (await server.admin('POST /api/api-keys', input)).body.key,
})

beforeAll(async () => {
  server = await startTestServer({ keep: true })
  const { admin, anyone, signIn, addDoor } = server
  const person = (await admin('POST /api/people', { name: 'Invited' })).body
  const controller = (await admin('POST /api/controllers', { name: 'Lobby' })).body
  const { code } = (await admin(`POST /api/controllers/${controller.id}/pairing`)).body
  credentials = {
    administrator: server.adminCookie,
    operator: await signIn('operator'),
    auditor: await signIn('auditor'),
    'collection-key': await createKeyHeader({ collection: 'Home' }),
    kiosk: createBearerHeader((await addDoor('Front')).credential),
    controller: createBearerHeader((await anyone('POST /api/controller/pair', { code })).body.credential),
    person: createBearerHeader(
      (
        await admin(
          `POST /api/people/${(await admin('POST /api/people', { name: 'Linked' })).body.id}/personal-link`,
        )
      ).body.secret,
    ),
    invitee: createBearerHeader((await admin(`POST /api/people/${person.id}/invitation`)).body.secret),
  }
  operations = Object.entries((await anyone('GET /openapi.json')).body.paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, { security, 'x-permission': permission }]) => ({
      name: `${method.toUpperCase()} ${path}`,
      line: `${method.toUpperCase()} ${path.replace(/{\w+}/g, 'none')}`,
      callers: permission === 'public' ? [] : PERMISSIONS[permission].filter((name) => name !== 'system'),
      documentedCallers: security
        .filter((requirement) => !requirement['api-key'])
        .flatMap((requirement) => requirement.session ?? Object.keys(requirement)),
      isAccountOnly: isAccountOnly(permission),
    })),
  )
})
afterAll(() => server.close())

const getProtectedOperations = () => operations.filter(({ callers }) => callers.length > 0)
const getOperationsAllowedFor = (caller) =>
  operations.filter(({ callers }) => callers.includes(caller)).map(({ name }) => name)

it('requires no credential only for monitoring, OpenAPI, and obtaining a credential', () => {
  expect(
    operations
      .filter(({ callers }) => callers.length === 0)
      .map(({ name }) => name)
      .toSorted(),
  ).toEqual([
    'GET /api/setup',
    'GET /api/v1/static/{key}/images/{image_id}',
    'GET /health',
    'GET /metrics',
    'GET /openapi.json',
    'GET /ready',
    'POST /api/controller/pair',
    'POST /api/kiosk/pair',
    'POST /api/me/link',
    'POST /api/session',
    'POST /api/session/oidc',
    'POST /api/session/oidc/callback',
    'POST /api/setup',
  ])
  expect(getProtectedOperations().length).toBeGreaterThan(50)
})

it('rejects every other operation with a missing or invalid credential', async () => {
  const invalidCredentials = { cookie: 'facespace-session=invented', ...createBearerHeader('invented') }
  for (const { line } of getProtectedOperations()) {
    for (const headers of [{}, invalidCredentials])
      expect((await server.anyone(line, undefined, headers)).status, line).toBe(401)
    if (line.startsWith('GET'))
      expect((await server.anyone(line.replace('GET', 'HEAD'))).status, line).toBe(401)
  }
})

it('has a credential for every principal in the permission table, and documents the table in OpenAPI', () => {
  expect(new Set(['system', ...Object.keys(credentials)])).toEqual(new Set(Object.values(PERMISSIONS).flat()))
  for (const { name, callers, documentedCallers } of operations)
    expect(documentedCallers, name).toEqual(callers)
})

it.each(ROLES)("reports an %s's permissions with the session", async (role) => {
  const { body } = await server.as(credentials[role])('GET /api/session')
  expect(body.permissions).toEqual(
    Object.keys(PERMISSIONS).filter((name) => PERMISSIONS[name].includes(role)),
  )
})

it('rejects every unauthorized role and credential type', async () => {
  for (const { line, callers } of getProtectedOperations()) {
    for (const caller of Object.keys(credentials).filter((name) => !callers.includes(name))) {
      const wrongRole = ROLES.includes(caller) && ROLES.includes(callers[0])
      const { status } = await server.anyone(line, undefined, credentials[caller])
      expect(status, `${line} as ${caller}`).toBe(wrongRole ? 403 : 401)
    }
  }
})

it.each(ROLES)("gives an API key its role's operations, except those on credentials: %s", async (role) => {
  const header = await createKeyHeader({ role })
  for (const { line, callers, isAccountOnly: needsAccount } of getProtectedOperations()) {
    const { status } = await server.anyone(line, undefined, header)
    if (needsAccount || !callers.some((caller) => ROLES.includes(caller))) expect(status, line).toBe(401)
    else if (callers.includes(role)) expect([401, 403, 500], line).not.toContain(status)
    else expect(status, line).toBe(403)
  }
})

it('rejects a session secret as a bearer token, and a bearer token as a session', async () => {
  const session = credentials.administrator.cookie.split('=')[1]
  const kiosk = credentials.kiosk.authorization.split(' ')[1]
  for (const { line } of getProtectedOperations()) {
    const swapped = { ...createBearerHeader(session), cookie: `facespace-session=${kiosk}` }
    expect((await server.anyone(line, undefined, swapped)).status, line).toBe(401)
  }
})

it('accepts every caller that an operation lists', async () => {
  for (const { line, callers } of getProtectedOperations().filter(
    ({ name }) => !/^DELETE .api.(session|invitation|me.link)$/.test(name),
  )) {
    for (const caller of callers) {
      const { status } = await server.anyone(line, undefined, credentials[caller])
      expect([200, 204, 400, 404], `${line} as ${caller}`).toContain(status)
    }
  }
})

it('restricts each role to its own operations', () => {
  const sessionPath = /\/api\/session/
  expect(
    getOperationsAllowedFor('auditor').filter((name) => !name.startsWith('GET') && !sessionPath.test(name)),
  ).toEqual([])
  expect(
    getOperationsAllowedFor('auditor').filter((name) => /api\/(accounts|people|enrolments)/.test(name)),
  ).toEqual([])
  expect(
    getOperationsAllowedFor('operator').filter((name) => /doors|audit|accounts|holidays|import/.test(name)),
  ).toEqual(['POST /api/doors/{id}/unlock', 'PUT /api/doors/{id}/lockdown'])
  expect(
    getOperationsAllowedFor('operator').filter(
      (name) => /groups|settings|lockdown/.test(name) && !name.startsWith('GET'),
    ),
  ).toEqual(['PUT /api/lockdown', 'PUT /api/doors/{id}/lockdown'])
  expect(getOperationsAllowedFor('kiosk').every((name) => name.includes(' /api/kiosk'))).toBe(true)
  expect(getOperationsAllowedFor('person').every((name) => name.includes(' /api/me'))).toBe(true)
  expect(getOperationsAllowedFor('invitee').every((name) => name.includes(' /api/invitation'))).toBe(true)
})

it("does not let an operator change anyone's groups", async () => {
  const operator = server.as(credentials.operator)
  const groupIds = [(await server.admin('POST /api/groups', { name: 'Staff' })).body.id]
  expect((await operator('POST /api/people', { name: 'A', groupIds })).status).toBe(403)
  const { id } = (await operator('POST /api/people', { name: 'A' })).body
  expect((await operator(`PATCH /api/people/${id}`, { groupIds })).status).toBe(403)
  expect((await operator(`PATCH /api/people/${id}`, { name: 'B' })).body).toMatchObject({
    name: 'B',
    groups: [],
  })
})

it('lets an operator revoke access but not grant it', async () => {
  const groupIds = [(await server.admin('POST /api/groups', { name: 'Visitors' })).body.id]
  const dates = { validFrom: '2026-02-01', validUntil: '2026-06-30' }
  const { id } = (await server.admin('POST /api/people', { name: 'C', groupIds, ...dates })).body
  const updatePersonAs = async (role, body) =>
    (await server.as(credentials[role])(`PATCH /api/people/${id}`, body)).status
  expect(await updatePersonAs('operator', { suspended: true, validUntil: '2026-05-31' })).toBe(200)
  const accessExtensions = [
    { suspended: false },
    { validUntil: '2026-06-01' },
    { validUntil: null },
    { validFrom: '2026-01-31' },
  ]
  for (const body of accessExtensions)
    expect(await updatePersonAs('operator', body), JSON.stringify(body)).toBe(403)
  for (const body of accessExtensions) expect(await updatePersonAs('administrator', body)).toBe(200)
})

it('lets an auditor find events by person name without exposing other personal data', async () => {
  const auditor = server.as(credentials.auditor)
  const { id } = (await server.admin('POST /api/people', { name: 'Zoë Sought', reference: 'z1' })).body
  expect((await auditor('GET /api/audit/people?search=zoe')).body).toEqual({
    items: [{ id, name: 'Zoë Sought', reference: 'z1' }],
  })
  expect((await auditor(`GET /api/audit?personId=${id}`)).body.items).toMatchObject([
    { kind: 'person.created' },
  ])
})

it("shows an auditor who can open a door without their e-mail address or an exemption's note", async () => {
  const { id } = (await server.admin('POST /api/people', { name: 'Exempt', email: 'private@example.org' }))
    .body
  const exemption = { validUntil: '2099-01-01', reason: 'accessibility', note: 'Neck brace' }
  expect((await server.admin(`PUT /api/people/${id}/exemptions/head-turns`, exemption)).status).toBe(200)
  const [door] = (await server.admin('GET /api/doors')).body.items
  const { body } = await server.as(credentials.auditor)(
    `GET /api/doors/${door.id}/access?scope=everyone&search=exempt`,
  )
  expect(body.items).toMatchObject([{ id, name: 'Exempt', allowed: false }])
  expect(JSON.stringify(body)).not.toMatch(/private@|Neck brace/)
})

it('does not let an API key create a credential or a destination that would outlive it', async () => {
  const callWithKey = server.as(await createKeyHeader({ role: 'administrator' }))
  for (const line of [
    'POST /api/doors/none/pairing',
    'POST /api/controllers/none/pairing',
    'POST /api/people/none/personal-link',
    'PUT /api/mail',
    'POST /api/alert-destinations',
  ])
    expect((await callWithKey(line)).status, line).toBe(401)
})

it('rejects an unauthenticated request before reading its body', async () => {
  const headers = { 'content-type': 'application/json', 'content-length': 50_000_000 }
  const pendingRequest = request(`${server.url}/api/people/none/enrolment`, {
    method: 'POST',
    headers,
    agent: false,
  })
  const response = await new Promise((resolve) => pendingRequest.on('response', resolve).flushHeaders())
  pendingRequest.destroy()
  expect(response.statusCode).toBe(401)
})

it('invalidates a session on sign-out and a kiosk credential on revocation', async () => {
  const signedIn = await server.anyone('POST /api/session', { username: 'admin', password: PASSWORD })
  expect(signedIn.headers['set-cookie'][0]).toMatch(/HttpOnly; SameSite=Strict/)
  const admin = server.as(getCookieHeader(signedIn))
  const { id, kioskId, kiosk } = await server.addDoor('Back')
  expect((await kiosk('GET /api/kiosk')).body.door.name).toBe('Back')
  await admin(`DELETE /api/doors/${id}/kiosks/${kioskId}`)
  expect((await kiosk('GET /api/kiosk')).status).toBe(401)
  expect((await admin('DELETE /api/session')).status).toBe(204)
  expect((await admin('GET /api/session')).status).toBe(401)
})

it('rejects every request to a route with no access declaration', async () => {
  const app = Fastify()
  registerAuthorization(app, server.site, resolveAddress({}))
  app.get('/forgotten', () => 'data')
  expect((await app.inject('/forgotten')).statusCode).toBe(500)
})
