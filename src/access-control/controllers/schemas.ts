import { z } from 'zod'
import { auditEventSchema } from '../audit/schemas.ts'
import { idSchema, nameSchema } from '../people/fields.ts'

export const DEFAULT_SNAPSHOT_SECONDS = 24 * 3600
const MAX_SNAPSHOT_SECONDS = 30 * 24 * 3600
const MAX_DOORS = 200

export const controllerInputSchema = z.object({
  name: nameSchema,
  doorIds: z
    .array(idSchema)
    .max(MAX_DOORS)
    .optional()
    .describe('The doors that it serves, in place of the server.'),
  snapshotSeconds: z
    .int()
    .min(2, 'Must be at least 2 seconds.')
    .max(MAX_SNAPSHOT_SECONDS, 'Must be at most 30 days.')
    .optional()
    .describe('How long its doors work without the server. Default: 24 hours.'),
})
export const controllerChangeSchema = controllerInputSchema.partial()

export const controllerSchema = z.object({
  id: z.string(),
  name: z.string(),
  doors: z.array(z.object({ id: z.string(), name: z.string() })),
  snapshotSeconds: z.number(),
  status: z
    .enum(['unpaired', 'connected', 'offline', 'expired', 'revoked'])
    .describe('An offline controller still decides. An expired one denies everyone.'),
  url: z.string().nullable().describe('The origin at which it serves kiosks.'),
  pairedAt: z.number().nullable(),
  lastSeenAt: z.number().nullable(),
  snapshotExpiresAt: z.number().nullable(),
})
export const controllerListSchema = z.object({ items: z.array(controllerSchema) })
export const controllerPairingSchema = z.object({ code: z.string(), expiresAt: z.number() })

export const missedChangeSchema = auditEventSchema.pick({
  seq: true,
  at: true,
  kind: true,
  doorId: true,
  doorName: true,
  personId: true,
  personName: true,
  detail: true,
})
export const missedChangesSchema = z.object({
  items: z.array(missedChangeSchema).describe('The newest 200'),
  total: z.number(),
})

export type Controller = z.infer<typeof controllerSchema>
export type ControllerInput = z.infer<typeof controllerInputSchema>
export type ControllerChange = z.infer<typeof controllerChangeSchema>
export type ControllerPairing = z.infer<typeof controllerPairingSchema>
export type MissedChange = z.infer<typeof missedChangeSchema>
export type MissedChanges = z.infer<typeof missedChangesSchema>
