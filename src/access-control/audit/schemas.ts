import { z } from 'zod'

const filterTextSchema = z.string().max(100).optional()
const nonNegativeIntegerSchema = z.coerce.number<number | string>().int().min(0)

export const auditFilterSchema = z.object({
  kind: filterTextSchema.describe(
    'A kind, such as person.created, or all kinds of one subject, such as person',
  ),
  actor: filterTextSchema.describe('system, or account:ID, kiosk:ID, invitee:ID or person:ID'),
  doorId: filterTextSchema,
  personId: filterTextSchema,
  attemptId: filterTextSchema,
  outcome: filterTextSchema,
  reason: filterTextSchema,
  lock: z
    .enum(['unlocked', 'failed', 'unknown'])
    .optional()
    .describe('Only grants whose unlock had this result'),
  perAttempt: z
    .enum(['true', 'false'])
    .optional()
    .describe('Omits lock.answered events, whose outcome each grant has as `lock`'),
  from: nonNegativeIntegerSchema.optional().describe('The earliest time, in milliseconds since 1970'),
  to: nonNegativeIntegerSchema.optional().describe('Only events before this time'),
})

export const auditQuerySchema = auditFilterSchema.extend({
  before: nonNegativeIntegerSchema
    .optional()
    .describe("Only events with a lower number: the previous page's `next`"),
  after: nonNegativeIntegerSchema
    .optional()
    .describe('Only events with a higher number, oldest first: for following the log'),
  limit: nonNegativeIntegerSchema.min(1).max(500).default(50),
})

const nullableStringSchema = z.string().nullable()

export const auditEventSchema = z.object({
  seq: z.number(),
  at: z.number().describe('When it happened'),
  kind: z.string(),
  actor: z.string(),
  actorName: nullableStringSchema,
  kioskName: nullableStringSchema,
  doorId: nullableStringSchema,
  doorName: nullableStringSchema,
  personId: nullableStringSchema,
  personName: nullableStringSchema.describe('Null once the person has been erased'),
  personReference: nullableStringSchema,
  attemptId: nullableStringSchema,
  outcome: nullableStringSchema,
  reason: nullableStringSchema,
  lock: nullableStringSchema.describe(
    'For a grant: confirmed, sent, simulated, failed, or unknown if no answer is logged',
  ),
  lockAnswer: nullableStringSchema,
  detail: z.record(z.string(), z.unknown()),
})

export const auditDoorSchema = z.object({ id: z.string(), name: z.string(), deleted: z.boolean() })

export const auditPageSchema = z.object({ items: z.array(auditEventSchema), next: z.number().optional() })

export const auditVerificationSchema = z.object({
  intact: z.boolean(),
  events: z.number(),
  head: z
    .object({ seq: z.number(), mac: z.string() })
    .describe('The newest event. Kept elsewhere, it shows a rollback.'),
  problems: z.array(z.object({ seq: z.number(), message: z.string() })).describe('The first 20'),
  message: z.string(),
})

export type AuditFilter = z.input<typeof auditFilterSchema>
export type AuditQuery = z.input<typeof auditQuerySchema>
export type ParsedAuditQuery = z.output<typeof auditQuerySchema>
export type AuditDoor = z.infer<typeof auditDoorSchema>
export type AuditEvent = z.infer<typeof auditEventSchema>
export type AuditPage = z.infer<typeof auditPageSchema>
export type AuditVerification = z.infer<typeof auditVerificationSchema>
