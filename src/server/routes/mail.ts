import {
  getMailSettings,
  getOutboxStatus,
  mailSettingsSchema,
  mailTestResultSchema,
  mailTestSchema,
  outboxStatusSchema,
  removeMailSettings,
  retryFailedMail,
  sendTestMail,
  setMailSettings,
  smtpInputSchema,
} from '../../access-control/index.ts'
import { defineRoute, type Route } from '../route.ts'

export const mailRoutes: Route[] = [
  defineRoute('GET /api/mail', {
    summary: "The mail server's settings, without its password",
    permission: 'integrations:manage',
    response: mailSettingsSchema,
    handle: ({ site, actor }) => getMailSettings(site, actor),
  }),
  defineRoute('PUT /api/mail', {
    summary: 'Set the mail server',
    permission: 'integrations:manage',
    body: smtpInputSchema,
    response: mailSettingsSchema,
    handle: ({ site, actor, body }) => setMailSettings(site, actor, body),
  }),
  defineRoute('DELETE /api/mail', {
    summary: 'Stop sending mail, and discard the outbox',
    permission: 'integrations:manage',
    handle: ({ site, actor }) => removeMailSettings(site, actor),
  }),
  defineRoute('POST /api/mail/test', {
    summary: 'Send a test message',
    permission: 'integrations:manage',
    body: mailTestSchema,
    response: mailTestResultSchema,
    handle: ({ site, actor, body }) => sendTestMail(site, actor, body),
  }),
  defineRoute('GET /api/mail/outbox', {
    summary: 'Whether mail is configured, and which messages are waiting or have failed',
    permission: 'enrollment:manage',
    response: outboxStatusSchema,
    handle: ({ site, actor }) => getOutboxStatus(site, actor),
  }),
  defineRoute('POST /api/mail/outbox/retry', {
    summary: 'Retry every failed message now',
    permission: 'enrollment:manage',
    handle: ({ site, actor }) => retryFailedMail(site, actor),
  }),
]
