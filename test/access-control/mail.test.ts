import { join } from 'node:path'
import { expect, it } from 'vitest'
import { createAccount } from '../../src/access-control/accounts/accounts.ts'
import { backupSite } from '../../src/access-control/backup/backup.ts'
import { restoreSite } from '../../src/access-control/backup/restore.ts'
import { openSite } from '../../src/access-control/lifecycle/open.ts'
import { MAIL_LEASE_MS } from '../../src/access-control/mail/delivery.ts'
import * as mail from '../../src/access-control/mail/index.ts'
import { createPerson, deletePerson, getPerson, updatePerson } from '../../src/access-control/people/index.ts'
import { mailPersonalLink } from '../../src/access-control/self-service/index.ts'
import { createCertificate } from '../support/certificate.ts'
import { createTempDirectory } from '../support/files.ts'
import { administrator, createTestSite } from '../support/site.ts'
import { startMailServer } from '../support/smtp.ts'

const createMessage = (to, fields = {}) => ({ to, subject: 'Subject', text: 'A secret link', ...fields })
const enqueue = (site, ...messages) => site.write((trx) => mail.enqueueMail(site, trx, messages))
const getStatus = (site) => mail.getOutboxStatus(site, administrator)

async function createSite(settings) {
  const site = await createTestSite()
  await mail.setMailSettings(site, administrator, settings)
  return site
}

it('stores nothing without a mail server, or when the transaction rolls back', async () => {
  const site = await createTestSite()
  expect(await enqueue(site, createMessage('a@example.org'))).toBe(false)
  await using server = await startMailServer()
  await mail.setMailSettings(site, administrator, server.settings)
  const rollback = site.write(async (trx) => {
    await mail.enqueueMail(site, trx, [createMessage('a@example.org')])
    throw new Error('rollback')
  })
  await expect(rollback).rejects.toThrow('rollback')
  expect(await mail.deliverMail(site)).toBe(0)
})

it('sends each message once from two servers, and bulk mail last', async () => {
  await using server = await startMailServer()
  const site = await createSite(server.settings)
  await using secondSite = await openSite({ data: site.data, database: site.database, clock: site.clock })
  const addresses = Array.from({ length: 80 }, (_, index) => `p${index}@example.org`)
  await enqueue(site, ...addresses.map((to) => createMessage(to, { isBulk: true })))
  site.advance(1)
  await enqueue(site, createMessage('alert@example.org'))
  await Promise.all([mail.deliverMail(site), mail.deliverMail(secondSite)])
  const recipients = server.messages.flatMap((message) => message.recipients)
  expect(recipients.toSorted()).toEqual(['alert@example.org', ...addresses].toSorted())
  expect(recipients.indexOf('alert@example.org')).toBeLessThan(60)
  expect(await getStatus(site)).toMatchObject({ pendingCount: 0, failedCount: 0 })
})

it('retries a temporary failure with backoff, and abandons a permanent or expired one', async () => {
  await using server = await startMailServer()
  const site = await createSite(server.settings)
  server.rejections.set('full@example.org', 452).set('gone@example.org', 550).set('late@example.org', 452)
  await enqueue(
    site,
    createMessage('full@example.org'),
    createMessage('gone@example.org'),
    createMessage('late@example.org', { expiresAt: site.clock() + 1000 }),
  )
  await mail.deliverMail(site)
  expect(await getStatus(site)).toMatchObject({ pendingCount: 2, failedCount: 1 })
  server.rejections.clear()
  expect(await mail.deliverMail(site)).toBe(0)
  site.advance(15_000)
  expect(await mail.deliverMail(site)).toBe(1)
  expect(await getStatus(site)).toMatchObject({ pendingCount: 0, failedCount: 2 })
  await mail.retryFailedMail(site, administrator)
  await mail.deliverMail(site)
  expect(server.messages.flatMap(({ recipients }) => recipients)).toEqual([
    'full@example.org',
    'gone@example.org',
  ])
})

it('sends a message whose lease expired, but none of an erased person', async () => {
  await using server = await startMailServer()
  const site = await createSite(server.settings)
  const { id } = await createPerson(site, administrator, { name: 'Erased' })
  await enqueue(site, createMessage('a@example.org'), createMessage('b@example.org', { personId: id }))
  await site.write((trx) =>
    trx
      .updateTable('mailOutbox')
      .set({ nextAttemptAt: site.clock() + MAIL_LEASE_MS })
      .execute(),
  )
  await deletePerson(site, administrator, id)
  expect(await mail.deliverMail(site)).toBe(0)
  site.advance(MAIL_LEASE_MS)
  await mail.deliverMail(site)
  expect(server.messages).toMatchObject([{ recipients: ['a@example.org'] }])
})

it('keeps text out of the headers and the envelope', async () => {
  await using server = await startMailServer()
  const site = await createSite(server.settings)
  for (const to of [
    'a@example.org\r\nBcc: b@example.org',
    'a@example.org, b@example.org',
    'A <a@example.org>',
  ])
    await expect(enqueue(site, createMessage(to))).rejects.toThrow('one e-mail address')
  const text = 'Zoë\n.\nRCPT TO:<b@example.org>\n'
  await enqueue(site, createMessage("o'neil@example.org", { subject: 'Zoë\r\nBcc: b@example.org', text }))
  await mail.deliverMail(site)
  expect(server.messages).toMatchObject([
    { recipients: ["o'neil@example.org"], subject: 'Zoë Bcc: b@example.org', text },
  ])
  expect(server.messages[0].bcc).toBeUndefined()
})

it('requires TLS except on loopback, and never falls back to plaintext', async () => {
  await using server = await startMailServer()
  const site = await createSite({ ...server.settings, security: 'starttls' })
  expect(
    mail.smtpInputSchema.safeParse({ ...server.settings, host: 'smtp.example.org' }).error.message,
  ).toMatch('TLS is required')
  await enqueue(site, createMessage('a@example.org'))
  expect(await mail.deliverMail(site)).toBe(0)
  expect(await getStatus(site)).toMatchObject({
    pendingCount: 1,
    errors: [{ error: expect.stringMatching(/STARTTLS/) }],
  })
})

it.each(['starttls', 'tls'])('authenticates over %s, and only to a trusted certificate', async (security) => {
  const certificate = createCertificate()
  await using server = await startMailServer({
    ...certificate,
    secure: security === 'tls',
    onAuth: ({ username, password }, _, callback) =>
      password === 'right' ? callback(null, { user: username }) : callback(new Error('Wrong password')),
  })
  const settings = { ...server.settings, security, username: 'doors' }
  const site = await createSite({ ...settings, password: 'right' })
  const sendTest = () => mail.sendTestMail(site, administrator, { to: 'a@example.org' })
  expect(await sendTest()).toMatchObject({ sent: false, message: expect.stringMatching(/certificate/) })
  const trusted = { ...settings, ca: String(certificate.cert) }
  await expect(mail.setMailSettings(site, administrator, trusted)).rejects.toThrow('password again')
  await mail.setMailSettings(site, administrator, { ...trusted, password: 'wrong' })
  expect((await sendTest()).message).toMatch('Wrong password')
  await mail.setMailSettings(site, administrator, { ...trusted, password: 'right' })
  const { smtp } = await mail.setMailSettings(site, administrator, { ...trusted, from: 'other@example.org' })
  expect(smtp).toEqual({ ...trusted, from: 'other@example.org', hasPassword: true })
  expect((await sendTest()).sent).toBe(true)
  expect(server.messages).toMatchObject([{ secure: true, user: 'doors' }])
})

it('restores no unsent mail, personal link, removed mail server or replaced address', async () => {
  await using server = await startMailServer()
  const data = createTempDirectory({})
  const file = join(createTempDirectory({}), 'backup.db')
  const site = await openSite({ data })
  await createAccount(site, administrator, {
    username: 'a',
    password: 'three unrelated words',
    role: 'administrator',
  })
  await mail.setMailSettings(site, administrator, server.settings)
  const { id } = await createPerson(site, administrator, { name: 'A', email: 'old@example.org' })
  await mailPersonalLink(site, administrator, id, '/me/')
  await enqueue(site, createMessage('a@example.org'))
  await backupSite({ data }, file)
  await updatePerson(site, administrator, id, { email: 'new@example.org' })
  await mail.removeMailSettings(site, administrator)
  await site.close()
  await restoreSite({ data }, file)
  await using restored = await openSite({ data })
  expect(await getStatus(restored)).toMatchObject({ configured: false, pendingCount: 0 })
  expect(await getPerson(restored, id)).toMatchObject({ email: 'new@example.org', personalLink: null })
})
