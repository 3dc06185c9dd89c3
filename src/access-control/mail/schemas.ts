import { z } from 'zod'
import { isLoopback } from '../../platform/node/index.ts'

/** One address, without a display name. The pattern admits no whitespace, comma or control character. */
export const emailSchema = z
  .string()
  .trim()
  .max(254, { error: 'An e-mail address has at most 254 characters.', abort: true })
  .regex(
    /^[\p{L}\p{M}\p{N}!#$%&'*+/=?^_`{|}~-]+(?:\.[\p{L}\p{M}\p{N}!#$%&'*+/=?^_`{|}~-]+)*@[\p{L}\p{M}\p{N}-]+(?:\.[\p{L}\p{M}\p{N}-]+)+$/u,
    'Must be one e-mail address, such as name@example.org.',
  )

const credentialSchema = z
  .string()
  .max(1000)
  .regex(/^[^\p{Cc}\p{Cs}]*$/u, 'Remove the control characters.')

const publicSmtpSchema = z.object({
  host: z
    .string()
    .trim()
    .toLowerCase()
    .max(253)
    .regex(
      /^(?:[\w.-]+|[\da-f.]*:[\da-f.]*:[\da-f:.]*)$/,
      'Give a host name or an IP address, with no port.',
    ),
  port: z.int().min(1).max(65_535),
  security: z
    .enum(['starttls', 'tls', 'none'])
    .default('starttls')
    .describe(
      '`starttls` fails unless the server upgrades the connection. `none` is allowed only on loopback.',
    ),
  username: credentialSchema.optional(),
  from: emailSchema.describe("The sender's address. Its display name is the site's name."),
  ca: z.string().max(20_000).optional().describe("A private authority's certificate, as PEM."),
})

export const smtpInputSchema = publicSmtpSchema
  .extend({
    password: credentialSchema
      .optional()
      .describe('Never returned. On an edit, omit it to keep the stored one, or send "" to remove it.'),
  })
  .refine(({ host, security }) => security !== 'none' || isLoopback(host), {
    path: ['security'],
    error: 'Mail carries secret links, so TLS is required unless the mail server is on loopback.',
  })

export const mailSettingsSchema = z.object({
  smtp: publicSmtpSchema.extend({ hasPassword: z.boolean() }).nullable(),
})

export const mailTestSchema = z.object({ to: emailSchema })
export const mailTestResultSchema = z.object({ sent: z.boolean(), message: z.string() })

export const outboxStatusSchema = z.object({
  configured: z.boolean(),
  pendingCount: z.number(),
  failedCount: z.number(),
  errors: z
    .array(
      z.object({
        id: z.string(),
        personId: z.string().nullable(),
        personName: z.string().nullable(),
        error: z.string(),
        nextAttemptAt: z.number().nullable().describe('Null if delivery has been abandoned.'),
      }),
    )
    .describe('The 50 newest messages whose last attempt failed.'),
})

export type SmtpInput = z.input<typeof smtpInputSchema>
export type SmtpConfig = z.output<typeof smtpInputSchema>
export type MailSettings = z.infer<typeof mailSettingsSchema>
export type MailTest = z.infer<typeof mailTestSchema>
export type MailTestResult = z.infer<typeof mailTestResultSchema>
export type OutboxStatus = z.infer<typeof outboxStatusSchema>
