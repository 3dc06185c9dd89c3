import { z } from 'zod'
import { lockConfigSchema, lockViewSchema } from '../devices/locks/config.ts'
import { createTextSchema, dateSchema, idSchema } from '../people/fields.ts'
import { pageQuerySchema, personSchema } from '../people/schemas.ts'
import { expectedVersionSchema, versionSchema } from '../version.ts'
import { POLICY_REFUSALS, type PolicyRefusal } from './entitlement.ts'
import { isValidTimeZone } from './time-zone.ts'

export const timeWindowSchema = z
  .object({
    days: z
      .array(z.int().min(1).max(7))
      .min(1)
      .max(7)
      .describe('The days on which it opens: 1 is Monday, 7 is Sunday.'),
    from: z.string().regex(/^([01]\d|2[0-3]):[0-5]\d$/, 'Write a time as HH:MM, from 00:00 to 23:59.'),
    to: z
      .string()
      .regex(/^(([01]\d|2[0-3]):[0-5]\d|24:00)$/, 'Write a time as HH:MM, from 00:00 to 24:00.')
      .describe('It closes at this minute: on the next day, if this is before `from`.'),
  })
  .refine(
    ({ from, to }) => from !== to,
    'A window cannot end when it starts. For a whole day, use 00:00 to 24:00.',
  )

const windowsSchema = z.array(timeWindowSchema).min(1).max(50)
const ruleInputSchema = z.object({
  groupId: idSchema,
  windows: windowsSchema,
  onHolidays: z
    .boolean()
    .optional()
    .describe('Whether windows that open on a holiday count. By default they do not.'),
})
export const rulesInputSchema = z.object({
  rules: z.array(ruleInputSchema).max(500),
  version: expectedVersionSchema,
})
const namedSchema = z.object({ id: z.string(), name: z.string() })
export const ruleSchema = ruleInputSchema.extend({
  groupName: z.string(),
  onHolidays: z.boolean(),
  doorGroup: namedSchema.optional().describe('The door group from which the door has this rule.'),
})
export const ruleListSchema = z.object({
  items: z.array(ruleSchema),
  inherited: z.array(ruleSchema).describe("The rules of the door's door groups."),
  version: versionSchema,
})

export const doorGroupInputSchema = z.object({
  name: createTextSchema(100),
  doorIds: z.array(idSchema).max(2000).optional(),
  rules: rulesInputSchema.shape.rules.optional(),
})
export const doorGroupChangeSchema = doorGroupInputSchema.partial().extend({ version: expectedVersionSchema })
export const doorGroupSchema = namedSchema.extend({
  doors: z.array(namedSchema),
  rules: z.array(ruleSchema),
  version: versionSchema,
})
export const doorGroupListSchema = z.object({ items: z.array(doorGroupSchema) })

export const modeSchema = z.enum(['confirmed', 'face-only', 'card-and-pin', 'card-only'])
const headTurnsSchema = z.literal([0, 1, 3], 'Give 0, 1 or 3.')
const modeScheduleSchema = z
  .array(
    z.object({
      mode: modeSchema,
      windows: windowsSchema,
      onHolidays: z.boolean().describe('Whether windows that open on a holiday count.'),
    }),
  )
  .max(20)
  .describe('The first period with an open window sets the mode. At other times `mode` applies.')
const cameraFallbackSchema = z
  .boolean()
  .describe("Whether card and PIN replace the face check while a kiosk's camera is broken.")
export const doorInputSchema = z.object({
  name: createTextSchema(100),
  mode: modeSchema.optional(),
  modeSchedule: modeScheduleSchema.optional(),
  cameraFallback: cameraFallbackSchema.optional(),
  headTurns: headTurnsSchema
    .optional()
    .describe(
      'The head turns to ask for when the passive liveness check passes. A new door gets 1, or 3 if it is face-only or `minifasnet` is not installed.',
    ),
  acknowledgeFaceOnly: z.boolean().optional().describe('Must be true to make a door face-only at any time.'),
  lockdown: z.boolean().optional(),
  unlockSeconds: z.int().min(1).max(60).optional(),
  // Unwrapped to drop the default, which would reset the lock to `simulated` in every update that omits it.
  lock: lockConfigSchema.unwrap().optional(),
})
export const doorChangeSchema = doorInputSchema.partial().extend({ version: expectedVersionSchema })
export const lockFailureSchema = z.object({
  of: z.enum(['unlock', 'relock', 'test']),
  at: z.number(),
  detail: z.string(),
})
export const lockTestSchema = z.object({
  outcome: z.enum(['reached', 'simulated', 'failed']),
  detail: z.string(),
})
export const doorSchema = z.object({
  id: z.string(),
  name: z.string(),
  mode: modeSchema,
  modeSchedule: modeScheduleSchema,
  cameraFallback: cameraFallbackSchema,
  headTurns: headTurnsSchema,
  lockdown: z.boolean(),
  unlockSeconds: z.number(),
  lock: lockViewSchema,
  lockFailure: lockFailureSchema
    .nullable()
    .describe('The last unlock or relock, if it failed, or else a later test that failed.'),
  rules: z.number().describe('The number of its rules, including those of its door groups.'),
  kiosks: z.number(),
  controllerId: z.string().nullable().describe('The controller that serves it, or null if the server does.'),
  failedCameras: z.number().describe('The number of kiosks whose camera is not working.'),
  createdAt: z.number(),
  version: versionSchema,
})
export const doorListSchema = z.object({ items: z.array(doorSchema) })

const atSchema = z
  .union([z.iso.datetime({ local: true, offset: true }), z.coerce.number().int().min(0).max(2.5e14)])
  .optional()
  .describe(
    "Milliseconds since 1970, or a time such as 2027-03-01T09:30 on the site's clock. Now, by default.",
  )
const entitlementFields = {
  allowed: z.boolean(),
  reason: z.enum(Object.keys(POLICY_REFUSALS) as PolicyRefusal[]).optional(),
  message: z.string(),
}
export const accessQuerySchema = pageQuerySchema.extend({
  at: atSchema,
  scope: z
    .enum(['with-rule', 'everyone'])
    .optional()
    .describe('With `everyone`, a `search` also finds people who have no rule at this door.'),
})
/** Auditors read this without `people:read`, so a person's field is omitted unless it is listed here. */
const accessPersonSchema = personSchema.pick({
  id: true,
  reference: true,
  name: true,
  validFrom: true,
  validUntil: true,
  pass: true,
  suspended: true,
  groups: true,
  cardEnding: true,
  hasPin: true,
  consent: true,
  enrolment: true,
  createdAt: true,
})
export const accessPageSchema = z.object({
  items: z.array(
    accessPersonSchema.extend({
      ...entitlementFields,
      canIdentify: z.boolean(),
      missing: z.string().optional().describe('What they need, unless `canIdentify`.'),
    }),
  ),
  next: z.string().optional(),
  total: z.number(),
})
export const explainQuerySchema = z.object({ personId: idSchema, at: atSchema })
export const explanationSchema = z.object({
  ...entitlementFields,
  at: z.number(),
  localTime: z.string(),
  mode: modeSchema.describe('The mode in force at that time.'),
  rules: z.array(ruleSchema.extend({ state: z.enum(['open', 'holiday', 'out-of-hours']) })),
  /** Whether the person has the credentials that the door requires. `identification` explains it. */
  canIdentify: z.boolean(),
  identification: z.string(),
})

export const settingsSchema = z.object({
  name: z.string(),
  timeZone: z.string(),
  retentionDays: z.number(),
  lockdown: z.boolean(),
  changesLostSince: z
    .number()
    .optional()
    .describe('Present if a restore caused the lockdown: the time of the backup. Later changes were lost.'),
  version: versionSchema,
})
export const settingsChangeSchema = z.object({
  name: createTextSchema(100).optional(),
  timeZone: z
    .string()
    .max(64)
    .refine(isValidTimeZone, 'Give a time zone by its name, such as Europe/London.')
    .optional(),
  retentionDays: z.int().min(1).max(36_500).optional(),
  version: expectedVersionSchema,
})
export const lockdownSchema = z.object({ lockdown: z.boolean() })
export const holidaySchema = z.object({ date: dateSchema, name: createTextSchema(100) })
export const holidayInputSchema = holidaySchema.extend({
  until: dateSchema.optional().describe('The last day, for a closure of several.'),
})
export const holidayListSchema = z.object({ items: z.array(holidaySchema) })

export type RulesInput = z.infer<typeof rulesInputSchema>
export type Rule = z.infer<typeof ruleSchema>
export type RuleList = z.infer<typeof ruleListSchema>
export type DoorGroupInput = z.infer<typeof doorGroupInputSchema>
export type DoorGroupChange = z.infer<typeof doorGroupChangeSchema>
export type DoorGroup = z.infer<typeof doorGroupSchema>
export type DoorInput = z.infer<typeof doorInputSchema>
export type DoorChange = z.infer<typeof doorChangeSchema>
export type Door = z.infer<typeof doorSchema>
export type LockFailure = z.infer<typeof lockFailureSchema>
export type LockTest = z.infer<typeof lockTestSchema>
export type AccessQuery = z.infer<typeof accessQuerySchema>
export type AccessPage = z.infer<typeof accessPageSchema>
export type ExplainQuery = z.infer<typeof explainQuerySchema>
export type AccessExplanation = z.infer<typeof explanationSchema>
export type Settings = z.infer<typeof settingsSchema>
export type SettingsChange = z.infer<typeof settingsChangeSchema>
export type Lockdown = z.infer<typeof lockdownSchema>
export type Holiday = z.infer<typeof holidaySchema>
export type HolidayInput = z.infer<typeof holidayInputSchema>
