import { z } from 'zod'
import { emailSchema } from '../mail/schemas.ts'
import { expectedVersionSchema, versionSchema } from '../version.ts'
import { createTextSchema, dateSchema, idSchema, nameSchema } from './fields.ts'

export const MAX_GROUPS_PER_PERSON = 200
const MAX_PASS_HOURS = 366 * 24

export const groupInputSchema = z.object({ name: createTextSchema(100) })
const visitorHoursSchema = z
  .int()
  .min(1)
  .max(MAX_PASS_HOURS)
  .nullable()
  .describe('The longest visitor pass that an operator may issue for this group. Null allows none.')
export const groupChangeSchema = groupInputSchema
  .extend({ visitorHours: visitorHoursSchema })
  .partial()
  .extend({ version: expectedVersionSchema })
export const groupSchema = z.object({
  id: z.string(),
  name: z.string(),
  members: z.number(),
  visitorHours: visitorHoursSchema,
  version: versionSchema,
})
export const groupListSchema = z.object({ items: z.array(groupSchema) })

const instantSchema = z
  .union([z.iso.datetime({ local: true, offset: true }), z.int().min(0).max(2.5e14)])
  .describe("Milliseconds since 1970, or a time such as 2027-03-01T09:30 on the site's clock.")
const passInputSchema = z
  .object({
    startsAt: instantSchema.optional().describe('By default, the start of their current pass, or now.'),
    endsAt: instantSchema.optional(),
    hours: z.number().positive().max(MAX_PASS_HOURS).optional(),
  })
  .refine(
    ({ endsAt, hours }) => (endsAt === undefined) !== (hours === undefined),
    'Give either endsAt or hours.',
  )
const passSchema = z.object({ startsAt: z.number(), endsAt: z.number() })

export const exemptionKindSchema = z.enum(['head-turns', 'face-check'])
export const exemptionInputSchema = z.object({
  validFrom: dateSchema.optional().describe('The first day. Today, by default.'),
  validUntil: dateSchema.describe('The last day.'),
  reason: z.enum(['accessibility', 'face-covering', 'not-recognised', 'other']).describe('It is logged.'),
  note: createTextSchema(500).nullable().optional().describe('Not logged, and erased with the person.'),
})
const exemptionSchema = exemptionInputSchema.required().extend({ kind: exemptionKindSchema })
const personCardSchema = z.object({
  id: z.string(),
  ending: z.string(),
  isPrimary: z.boolean().describe('Whether this is the card that a roster, or PUT …/card, replaces.'),
})

export const referenceSchema = createTextSchema(100)
export const personEmailSchema = emailSchema.toLowerCase()
export const personInputSchema = z.object({
  name: nameSchema,
  reference: referenceSchema.nullable().optional(),
  email: personEmailSchema.nullable().optional().describe('Where invitations and personal links are mailed.'),
  /** The first and last days of access, inclusive. */
  validFrom: dateSchema.nullable().optional(),
  validUntil: dateSchema.nullable().optional(),
  pass: passInputSchema.nullable().optional().describe('A visitor pass: access only within this interval.'),
  unlockSeconds: z
    .int()
    .min(1)
    .max(60)
    .nullable()
    .optional()
    .describe('A longer unlock than the door gives.'),
  suspended: z.boolean().optional(),
  groupIds: z.array(idSchema).max(MAX_GROUPS_PER_PERSON).optional(),
})
export const newPersonSchema = personInputSchema.extend({
  idempotencyKey: z
    .string()
    .min(1)
    .max(100)
    .optional()
    .describe('A random string. A retry with the same one returns the person that the first request added.'),
})
export const personChangeSchema = personInputSchema.partial().extend({ version: expectedVersionSchema })

export const personSchema = z.object({
  id: z.string(),
  reference: z.string().nullable(),
  name: z.string(),
  email: z.string().nullable(),
  validFrom: z.string().nullable(),
  validUntil: z.string().nullable(),
  pass: passSchema.nullable(),
  unlockSeconds: z.number().nullable(),
  exemptions: z.array(exemptionSchema),
  suspended: z.boolean(),
  groups: z.array(z.object({ id: z.string(), name: z.string() })),
  cards: z.array(personCardSchema),
  /** The ending of the first of `cards`, or null if they have no card. */
  cardEnding: z.string().nullable(),
  hasPin: z.boolean(),
  consent: z.object({ at: z.number(), version: z.string() }).nullable(),
  /** Their last refusal of face recognition, unless they have agreed since. Bulk invitations skip them. */
  refusal: z.object({ kind: z.enum(['declined', 'withdrawn']), at: z.number() }).nullable(),
  /** Their unanswered invitation. An expired one is listed until the hourly maintenance deletes it. */
  invitation: z.object({ expiresAt: z.number() }).nullable(),
  /** The personal link that expires last. An expired one is listed like an invitation. */
  personalLink: z.object({ expiresAt: z.number() }).nullable(),
  /**
   * `unusable` templates are corrupt, or from embedding models that the server lacks. Doors refuse their owner
   * until re-enrollment.
   */
  enrolment: z.enum(['none', 'pending', 'active', 'unusable']),
  /** Whether their enrollment works, but predates the server's most accurate embedding model. */
  outdated: z.boolean(),
  createdAt: z.number(),
  version: versionSchema,
})

export const pageQuerySchema = z.object({
  /** Words from a name or reference, in any order, with or without case and accents. */
  search: z.string().max(200).optional(),
  /** The previous page's `next` cursor. */
  after: z.string().max(8000).optional(),
  limit: z.coerce.number().int().min(1).max(500).optional(),
})
export const peopleQuerySchema = pageQuerySchema.extend({
  groupId: idSchema.optional(),
  only: z
    .enum(['suspended', 'enrolled', 'not-enrolled', 'unusable', 'outdated', 'refused', 'visitors', 'exempt'])
    .optional(),
})
export const peoplePageSchema = z.object({
  items: z.array(personSchema),
  next: z.string().optional(),
  total: z.number(),
})

export const cardInputSchema = z.object({ card: z.string().min(1).max(128) })

/** Matches repetitions, doubled digits, keypad patterns, and ascending or descending sequences. */
const isGuessable = (pin: string): boolean =>
  /^(?:(\d+)\1+|(?:(\d)\2+){2}|112233|147258|159753)$/.test(pin) ||
  ['0123456789012', '9876543210987'].some((sequence) => sequence.includes(pin))

export const pinInputSchema = z.object({
  pin: z
    .string()
    .regex(/^\d{6,12}$/, { error: 'A PIN is 6 to 12 digits.', abort: true })
    .refine((pin) => !isGuessable(pin), 'That PIN is too easy to guess. Avoid repeats and runs.'),
})

export const visitorInputSchema = newPersonSchema.pick({ name: true, idempotencyKey: true }).extend({
  groupIds: z.array(idSchema).min(1, 'Choose at least one group.').max(MAX_GROUPS_PER_PERSON),
  pass: passInputSchema,
  card: cardInputSchema.shape.card,
  pin: pinInputSchema.shape.pin.optional().describe('Needed at every door that is not card-only.'),
})

export const consentWordingSchema = z.object({ version: z.string(), paragraphs: z.array(z.string()) })
/** The version of the wording that the person was shown. */
export const consentInputSchema = z.object({ version: z.string().max(40) })

export type GroupInput = z.infer<typeof groupInputSchema>
export type GroupChange = z.infer<typeof groupChangeSchema>
export type Group = z.infer<typeof groupSchema>
export type PersonInput = z.infer<typeof personInputSchema>
export type NewPerson = z.infer<typeof newPersonSchema>
export type PersonChange = z.infer<typeof personChangeSchema>
export type Person = z.infer<typeof personSchema>
export type PageQuery = z.infer<typeof pageQuerySchema>
export type PeopleQuery = z.infer<typeof peopleQuerySchema>
export type PeoplePage = z.infer<typeof peoplePageSchema>
export type CardInput = z.infer<typeof cardInputSchema>
export type PersonCard = z.infer<typeof personCardSchema>
export type Pass = z.infer<typeof passSchema>
export type PassInput = z.infer<typeof passInputSchema>
export type ExemptionInput = z.infer<typeof exemptionInputSchema>
export type VisitorInput = z.infer<typeof visitorInputSchema>
export type PinInput = z.infer<typeof pinInputSchema>
export type ConsentWording = z.infer<typeof consentWordingSchema>
export type ConsentInput = z.infer<typeof consentInputSchema>
