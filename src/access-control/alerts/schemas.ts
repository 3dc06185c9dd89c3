import { z } from 'zod'
import { ALARM_KINDS } from '../alarms/kinds.ts'
import { emailSchema } from '../mail/schemas.ts'

const isWebhookUrl = (text: string): boolean => {
  const url = URL.parse(text)
  return url !== null && ['http:', 'https:'].includes(url.protocol) && url.username + url.password === ''
}

const commonFields = {
  alarmKinds: z
    .array(z.enum(ALARM_KINDS))
    .min(1)
    .max(50)
    .nullable()
    .default(null)
    .describe('The kinds to send. Null for all.'),
  includeNames: z
    .boolean()
    .default(false)
    .describe('Whether a held-open alert names the person for whom the door was unlocked.'),
}
const webhookSchema = z.object({
  kind: z.literal('webhook'),
  url: z
    .string()
    .trim()
    .max(2000)
    .refine(isWebhookUrl, 'Give an https:// or http:// address, with no user name or password.'),
  ...commonFields,
})
const mailSchema = z.object({ kind: z.literal('email'), to: emailSchema, ...commonFields })
export const destinationInputSchema = z.discriminatedUnion('kind', [webhookSchema, mailSchema])

const statusFields = {
  id: z.string(),
  lastSuccessAt: z.number().nullable().describe('For e-mail, when it was passed to the outbox.'),
  lastError: z.string().nullable().describe('Why the latest attempt failed, if it did.'),
  pendingCount: z.number(),
}
export const destinationSchema = z.discriminatedUnion('kind', [
  webhookSchema.extend({
    ...statusFields,
    secret: z.string().optional().describe('The signing secret. Returned only on creation.'),
  }),
  mailSchema.extend(statusFields),
])
export const destinationListSchema = z.object({
  items: z.array(destinationSchema),
  alarmKinds: z.array(z.object({ kind: z.enum(ALARM_KINDS), title: z.string() })),
})
export const alertTestSchema = z.object({ error: z.string().nullable() })

export type DestinationInput = z.input<typeof destinationInputSchema>
export type DestinationConfig = z.output<typeof destinationInputSchema> & { readonly secret: string }
export type AlertDestination = z.output<typeof destinationSchema>
export type AlertDestinationList = z.output<typeof destinationListSchema>
