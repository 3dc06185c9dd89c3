import { URI } from 'otpauth'
import { afterAll, beforeAll, beforeEach, describe, expect, it } from 'vitest'
import { resetPassword, resetTotp } from '../../src/access-control/index.ts'
import { followProviderRedirects, startOidcProvider } from '../support/oidc.ts'
import { getCookieHeader, PASSWORD, startTestServer } from '../support/server.ts'

let server
beforeAll(async () => void (server = await startTestServer({ keep: true })))
afterAll(() => server.close())

describe('OpenID Connect', () => {
  let provider
  const configure = (settings) => server.admin('PUT /api/accounts/oidc', settings)
  beforeAll(async () => void (provider = await startOidcProvider(server.url)))
  afterAll(() => provider[Symbol.dispose]())
  beforeEach(async () => expect((await configure(provider.settings)).status).toBe(200))

  async function authorize(user, identityProvider = provider) {
    identityProvider.user = user
    const started = await server.anyone('POST /api/session/oidc')
    return { cookie: getCookieHeader(started), query: await followProviderRedirects(started.body.url) }
  }
  const complete = ({ query, cookie }) => server.anyone('POST /api/session/oidc/callback', { query }, cookie)
  async function signIn(...parameters) {
    const response = await complete(await authorize(...parameters))
    const cookie = response.headers['set-cookie']?.find((value) => value.startsWith('facespace-session='))
    return { ...response, client: server.as({ cookie: cookie?.split(';')[0] ?? '' }) }
  }

  it('sets the role from the groups at each sign-in, and ends the sessions of someone who has none', async () => {
    const user = { sub: 'u1', preferred_username: 'First User' }
    const first = await signIn({ ...user, groups: ['other', 'reception', 'door-admins'] })
    expect(first.body).toMatchObject({ username: 'first-user', role: 'administrator', method: 'oidc' })
    expect((await first.client('GET /api/accounts')).status).toBe(200)
    expect((await signIn({ ...user, groups: 'reception' })).body).toMatchObject({
      id: first.body.id,
      role: 'operator',
    })
    expect((await first.client('GET /api/accounts')).status).toBe(403)
    expect((await signIn({ ...user, groups: ['Reception', 'door-admins-2'] })).body.message).toMatch(
      'None of your groups',
    )
    expect((await signIn(user)).body.message).toMatch('sent no "groups" claim')
    expect((await first.client('GET /api/session')).status).toBe(401)
  })

  it('never signs in to a local account of the same name, and gives its own accounts no password', async () => {
    const { body, client } = await signIn({ sub: 'u2', preferred_username: 'Admin', groups: ['reception'] })
    expect(body).toMatchObject({ username: 'admin-2', role: 'operator' })
    for (const password of ['', PASSWORD])
      expect((await server.anyone('POST /api/session', { username: 'admin-2', password })).status).toBe(401)
    for (const change of [{ password: PASSWORD }, { role: 'auditor' }])
      expect((await server.admin(`PATCH /api/accounts/${body.id}`, change)).status).toBe(409)
    expect((await client('POST /api/session/totp')).status).toBe(409)
    await expect(resetPassword(server.site, 'admin-2')).rejects.toThrow('identity provider')
    await server.admin(`PATCH /api/accounts/${body.id}`, { disabled: true })
    expect((await signIn({ sub: 'u2', groups: ['reception'] })).body.message).toMatch('disabled')
  })

  it('keeps the last local administrator', async () => {
    const { client } = await signIn({ sub: 'u3', groups: ['door-admins'] })
    const path = `/api/accounts/${(await server.admin('GET /api/session')).body.id}`
    expect((await client(`DELETE ${path}`)).status).toBe(409)
    for (const change of [{ disabled: true }, { role: 'auditor' }])
      expect((await client(`PATCH ${path}`, change)).status).toBe(409)
  })

  it('accepts a response once, in time, and only from the browser that asked for it', async () => {
    const user = { sub: 'u4', groups: ['reception'] }
    const [own, other] = [await authorize(user), await authorize(user)]
    for (const cookie of [{}, other.cookie, { cookie: `${own.cookie.cookie}A` }])
      expect((await complete({ ...own, cookie })).status).toBe(401)
    expect((await complete(own)).status).toBe(200)
    expect((await complete(own)).status).toBe(401)
    server.site.advance(600_000)
    expect((await complete(other)).body.message).toMatch('expired')
    expect((await signIn(undefined)).body.message).toMatch('access_denied')
  })

  it('ends sessions and pending sign-ins when the settings change, and keeps the secret from another issuer', async () => {
    const user = { sub: 'u5', groups: ['reception'] }
    const [{ client }, pending] = [await signIn(user), await authorize(user)]
    const edited = { ...provider.settings, clientSecret: undefined, roleGroups: { auditor: ['reception'] } }
    const saved = await configure(edited)
    expect(saved.body.oidc.hasClientSecret).toBe(true)
    expect(saved.text).not.toMatch('client secret')
    expect([(await client('GET /api/session')).status, (await complete(pending)).status]).toEqual([401, 401])
    expect((await signIn(user)).body.role).toBe('auditor')
    using other = await startOidcProvider(server.url)
    expect((await configure({ ...edited, issuer: other.settings.issuer })).body.message).toMatch(
      'secret again',
    )
    expect((await configure({ ...edited, issuer: `${edited.issuer}/wrong` })).body.message).toMatch(
      'HTTP 404',
    )
    await server.admin('DELETE /api/accounts/oidc')
    expect((await server.anyone('POST /api/session/oidc')).status).toBe(404)
  })

  it('reads nested groups from UserInfo, and leaves local sign-in working while the provider is down', async () => {
    {
      using other = await startOidcProvider(server.url, { groupsInIdToken: false })
      await configure({ ...other.settings, groupsClaim: 'realm_access.roles' })
      const { body } = await signIn({ sub: 'u1', realm_access: { roles: ['reception'] } }, other)
      expect(body).toMatchObject({ username: 'u1', role: 'operator' })
    }
    expect((await server.anyone('POST /api/session/oidc')).status).toBe(503)
    expect((await server.anyone('POST /api/session', { username: 'admin', password: PASSWORD })).status).toBe(
      200,
    )
  })
})

describe('an authenticator', () => {
  async function addAuthenticator(role) {
    const client = server.as(await server.signIn(role))
    const { secret, uri } = (await client('POST /api/session/totp')).body
    const getCode = (offsetMs = 0) => URI.parse(uri).generate({ timestamp: server.site.clock() + offsetMs })
    const enable = (fields) =>
      client('PUT /api/session/totp', { current: PASSWORD, secret, code: getCode(), ...fields })
    for (const fields of [{ code: getCode(300_000) }, { current: 'wrong' }])
      expect((await enable(fields)).status).toBe(400)
    expect((await enable()).status).toBe(204)
    const signIn = (code, password = PASSWORD) =>
      server.anyone('POST /api/session', { username: role, password, code })
    return { client, getCode, signIn }
  }

  it('is required after the password, and accepts each code once', async () => {
    const { client, getCode, signIn } = await addAuthenticator('operator')
    expect((await signIn(undefined, 'wrong')).body.outcome).toBeUndefined()
    expect((await signIn()).body.outcome).toBe('code-required')
    expect((await signIn(getCode())).status).toBe(401)
    const responses = await Promise.all([1, 2].map(() => signIn(getCode(30_000).replace(/\d{3}/, '$& '))))
    expect(responses.map(({ status }) => status).toSorted()).toEqual([200, 401])
    server.site.advance(60_000)
    const remove = (code) => client('POST /api/session/totp/removal', { current: PASSWORD, code })
    expect([(await remove(getCode(-30_000))).status, (await remove(getCode())).status]).toEqual([400, 204])
    expect((await signIn()).status).toBe(200)
  })

  it('throttles guesses, and is removed from the console', async () => {
    const { client, getCode, signIn } = await addAuthenticator('auditor')
    for (const code of [getCode(1e6), undefined, getCode(2e6), undefined, getCode(3e6)]) await signIn(code)
    expect((await signIn(getCode(30_000))).status).toBe(429)
    await resetTotp(server.site, 'Auditor')
    expect((await client('GET /api/session')).status).toBe(401)
    expect((await signIn()).status).toBe(200)
  })

  it('survives a password reset, and is removed only by another administrator', async () => {
    const { client, signIn } = await addAuthenticator('administrator')
    const patch = `PATCH /api/accounts/${(await client('GET /api/session')).body.id}`
    expect((await client(patch, { removeTotp: true })).status).toBe(400)
    const password = await resetPassword(server.site, 'administrator')
    expect((await signIn(undefined, password)).body.outcome).toBe('code-required')
    expect((await server.admin(patch, { removeTotp: true })).body.method).toBe('password')
    expect((await signIn(undefined, password)).status).toBe(200)
  })
})
