import { expect, test } from 'vitest'
import { createAccount, deleteAccount, updateAccount } from '../../src/access-control/accounts/accounts.ts'
import { changePassword } from '../../src/access-control/accounts/credentials.ts'
import { findSession, signIn, signOut } from '../../src/access-control/accounts/sessions.ts'
import { beginSetup, completeSetup, resetPassword } from '../../src/access-control/accounts/setup.ts'
import { searchAudit } from '../../src/access-control/audit/search.ts'
import { createTestSite, operator, system } from '../support/site.ts'

const MINUTE = 60_000
const login = { username: 'admin', password: 'plum kettle harbour' }
const wrongLogin = { ...login, password: 'not the password' }
const collectOutcomes = (calls) =>
  Promise.all(
    calls.map((call) =>
      call.then(
        () => 'ok',
        ({ code }) => code,
      ),
    ),
  )

async function createSiteWithAdministrator() {
  const site = await createTestSite()
  return { site, ...(await completeSetup(site, { ...login, token: await beginSetup(site) })) }
}

test('the setup link creates one administrator, and stays valid after a weak password', async () => {
  const site = await createTestSite()
  const token = await beginSetup(site)
  await expect(completeSetup(site, { ...login, token: 'guess' })).rejects.toThrow(/set-up link/)
  await expect(completeSetup(site, { ...login, token, password: 'short' })).rejects.toThrow(/12 characters/)
  const results = await collectOutcomes(
    ['a', 'b'].map((username) => completeSetup(site, { ...login, username, token })),
  )
  expect(results.toSorted()).toEqual(['ok', 'unauthenticated'])
  expect(await beginSetup(site)).toBeUndefined()
})

test('unknown, disabled and wrong-password sign-ins get the same errors and throttling', async () => {
  const { site, actor } = await createSiteWithAdministrator()
  const { id } = await createAccount(site, actor, { ...login, username: 'off', role: 'auditor' })
  await updateAccount(site, actor, id, { disabled: true })
  const responses = []
  for (const input of [wrongLogin, { ...login, username: 'nobody' }, { ...login, username: 'off' }]) {
    const attempts = Array.from({ length: 8 }, () =>
      signIn(site, input, 'a').catch(({ code, message }) => `${code} ${message}`),
    )
    responses.push(await Promise.all(attempts))
  }
  expect(responses).toEqual(Array(3).fill(responses[0]))
  expect(responses[0].filter((response) => response.startsWith('throttled'))).toHaveLength(3)
  expect(
    await collectOutcomes([signIn(site, login, 'a'), signIn(site, { ...login, username: ' ADMIN ' }, 'b')]),
  ).toEqual(['throttled', 'ok'])
})

test('a session ends on idle timeout, at its maximum lifetime, and on sign-out', async () => {
  const { site, secret: idle } = await createSiteWithAdministrator()
  const [active, signedOut] = [await signIn(site, login), await signIn(site, login)]
  await signOut(site, signedOut.secret)
  expect(await findSession(site, signedOut.secret)).toBeUndefined()
  for (let halfHours = 1; halfHours <= 24; halfHours++) {
    site.advance(30 * MINUTE)
    expect(Boolean(await findSession(site, active.secret))).toBe(halfHours < 24)
    if (halfHours === 2) expect(await findSession(site, idle)).toBeUndefined()
  }
})

test('changing a password needs the old one, and ends the other sessions', async () => {
  const { site, secret } = await createSiteWithAdministrator()
  const other = await signIn(site, login)
  const password = 'another long phrase'
  await expect(changePassword(site, secret, { current: 'x', password })).rejects.toThrow(/current password/)
  await changePassword(site, secret, { current: login.password, password })
  expect(await findSession(site, other.secret)).toBeUndefined()
  expect(await findSession(site, secret)).toBeDefined()
  expect(await collectOutcomes([signIn(site, login), signIn(site, { ...login, password })])).toEqual([
    'unauthenticated',
    'ok',
  ])
})

test('the last administrator cannot be removed, even by concurrent requests', async () => {
  const { site, actor } = await createSiteWithAdministrator()
  const changes = [{ role: 'auditor' }, { disabled: true }].map((change) =>
    updateAccount(site, actor, actor.id, change),
  )
  expect(await collectOutcomes([...changes, deleteAccount(site, actor, actor.id)])).toEqual(
    Array(3).fill('conflict'),
  )
  const { id } = await createAccount(site, actor, { ...login, username: 'second', role: 'administrator' })
  expect(
    await collectOutcomes([deleteAccount(site, actor, id), deleteAccount(site, system, actor.id)]),
  ).toEqual(['ok', 'conflict'])
})

test('only administrators manage accounts, and a new role applies immediately', async () => {
  const { site, actor } = await createSiteWithAdministrator()
  const operatorAccount = { ...login, username: 'desk', role: 'operator' }
  await expect(createAccount(site, operator, operatorAccount)).rejects.toMatchObject({ code: 'forbidden' })
  const { id } = await createAccount(site, actor, operatorAccount)
  await expect(createAccount(site, actor, { ...operatorAccount, username: 'Desk' })).rejects.toMatchObject({
    code: 'conflict',
  })
  const { secret } = await signIn(site, operatorAccount)
  await updateAccount(site, actor, id, { role: 'auditor' })
  expect((await findSession(site, secret)).actor.role).toBe('auditor')
})

test('a console password reset clears throttles and sessions, and logs no secret', async () => {
  const { site, secret } = await createSiteWithAdministrator()
  await collectOutcomes(
    [
      wrongLogin,
      wrongLogin,
      wrongLogin,
      wrongLogin,
      wrongLogin,
      { ...wrongLogin, username: login.password },
    ].map((input) => signIn(site, input)),
  )
  await expect(resetPassword(site, 'root')).rejects.toThrow(/accounts are: admin/)
  const password = await resetPassword(site, 'Admin')
  expect(await findSession(site, secret)).toBeUndefined()
  await signIn(site, { ...login, password })
  const log = await searchAudit(site, system)
  expect(log.items[0]).toMatchObject({ kind: 'session.started', actorName: 'admin' })
  for (const sensitiveValue of [secret, password, login.password, 'argon2'])
    expect(JSON.stringify(log)).not.toContain(sensitiveValue)
})
