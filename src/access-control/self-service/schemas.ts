import { z } from 'zod'
import { personEmailSchema, personSchema } from '../people/schemas.ts'

export const personalLinkInputSchema = z.object({
  hours: z.number().int().min(1).max(336).optional().describe('Default: 24.'),
})
/** `secret` is returned once, and belongs in the fragment of /me/. */
export const personalLinkSchema = z.object({ secret: z.string(), expiresAt: z.number() })
export const personalLinkRequestSchema = z.object({ email: personEmailSchema })

const personalEventSchema = z.object({
  at: z.number(),
  kind: z.string(),
  by: z.enum(['you', 'staff', 'door', 'system']),
  doorName: z.string().nullable(),
  outcome: z.string().nullable(),
  reason: z.string().nullable(),
  consentWording: z.string().optional(),
})

export const personalRecordSchema = z.object({
  site: z.object({ name: z.string(), timeZone: z.string(), retentionDays: z.number() }),
  linkExpiresAt: z.number(),
  person: personSchema.omit({ version: true }),
  templates: z
    .array(
      z.object({
        status: z.enum(['active', 'pending']),
        embeddingModel: z.string(),
        photoCount: z.number(),
        createdAt: z.number(),
      }),
    )
    .describe('Without their embeddings, from which a face could be rebuilt.'),
  events: z.array(personalEventSchema).describe('Newest first.'),
})

export type PersonalLinkInput = z.infer<typeof personalLinkInputSchema>
export type PersonalLink = z.infer<typeof personalLinkSchema>
export type PersonalLinkRequest = z.infer<typeof personalLinkRequestSchema>
export type PersonalEvent = z.infer<typeof personalEventSchema>
export type PersonalRecord = z.infer<typeof personalRecordSchema>
