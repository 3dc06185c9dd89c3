import { z } from 'zod'
import { expectedVersionSchema, versionSchema } from '../version.ts'

export const pairingSchema = z.object({
  code: z.string(),
  path: z.string().describe('The link that pairs the tablet that opens it, without the origin.'),
  expiresAt: z.number(),
})
export const pairInputSchema = z.object({ code: z.string().min(1).max(100) })
export const pairingResultSchema = z.object({
  credential: z.string(),
  kioskId: z.string(),
  door: z.object({ id: z.string(), name: z.string() }),
})
export const kioskSchema = z.object({
  id: z.string(),
  name: z.string().nullable(),
  cameraFailedAt: z.number().nullable().describe('When its camera failed, unless it has worked since.'),
  pairedAt: z.number(),
  lastSeenAt: z.number().nullable(),
  version: versionSchema,
})
export const kioskChangeSchema = z.object({
  name: z.string().trim().min(1).max(100),
  version: expectedVersionSchema,
})
export const kioskListSchema = z.object({ items: z.array(kioskSchema) })

export type Pairing = z.infer<typeof pairingSchema>
export type PairInput = z.infer<typeof pairInputSchema>
export type PairingResult = z.infer<typeof pairingResultSchema>
export type KioskChange = z.infer<typeof kioskChangeSchema>
export type Kiosk = z.infer<typeof kioskSchema>
