import { z } from 'zod'

export const ROSTER_FIELDS = [
  'reference',
  'name',
  'givenName',
  'familyName',
  'groups',
  'validFrom',
  'validUntil',
  'suspended',
  'active',
  'status',
  'card',
  'email',
] as const

const createListSchema = (item: string, error: string): z.ZodString =>
  z
    .string()
    .max(10_000)
    .regex(new RegExp(`^(${item})(,(${item}))*$`), error)

export const rosterOptionsSchema = z.object({
  /** Required only when dates such as 01/02/2027 are ambiguous. */
  dateOrder: z.enum(['day-first', 'month-first']).optional(),
  /** The encoding of a CSV file that is neither UTF-8 nor UTF-16, as a WHATWG label such as windows-1252. */
  encoding: z.string().max(40).optional(),
  /** Assigns fields to columns (numbered from 1), overriding their headings. */
  columns: createListSchema(
    `[1-9]\\d{0,2}:(none|${ROSTER_FIELDS.join('|')})`,
    'Give columns by number and meaning, as in 5:groups,8:validUntil,9:none.',
  ).optional(),
  /** The `held` lines to import anyway. */
  allow: createListSchema('all|\\d{1,9}', 'Give line numbers, as in 4,17, or all.').optional(),
  /** Suspends the `missing`: all of them, or those whose every group is named in the file. */
  suspendMissing: z.enum(['all', 'same-groups']).optional(),
  /** The preview's `digest`. With it, the import is refused if it would no longer do what the preview showed. */
  digest: z.string().max(100).optional(),
})

const identitySchema = z.object({ reference: z.string(), name: z.string() })
const lineSchema = identitySchema.extend({ line: z.number() })
const changeSchema = z.object({ field: z.string(), from: z.string(), to: z.string() })
const groupNamesSchema = z.array(z.string())

export const rosterReportSchema = z.object({
  applied: z.boolean(),
  digest: z.string(),
  counts: z.object({
    added: z.number(),
    changed: z.number(),
    unchanged: z.number(),
    refused: z.number(),
    held: z.number(),
    skipped: z.number(),
    missing: z.number(),
    /** The number of missing people whom the import suspends. */
    suspended: z.number(),
  }),
  columns: z.array(z.object({ heading: z.string(), field: z.enum(ROSTER_FIELDS).nullable() })),
  warnings: z.array(z.string()),
  newGroups: z.array(z.string()),
  /**
   * Lines that would undo a revocation or a manual change, or move a card. Those changes are omitted unless `allowed`. Each list is limited to
   * 1,000 items.
   */
  held: z.array(lineSchema.extend({ allowed: z.boolean(), reasons: z.array(z.string()) })),
  /** Cells that are omitted regardless of `allow`, such as a withdrawn card. */
  skipped: z.array(lineSchema.extend({ message: z.string() })),
  /**
   * People whose reference is not in the file, unless suspended or expired. Empty while any line is refused.
   */
  missing: z.array(identitySchema.extend({ groups: groupNamesSchema, suspended: z.boolean() })),
  added: z.array(
    lineSchema.extend({
      groups: groupNamesSchema,
      validFrom: z.string().nullable(),
      validUntil: z.string().nullable(),
      cardEnding: z.string().nullable(),
      email: z.string().nullable(),
      suspended: z.boolean(),
    }),
  ),
  changed: z.array(lineSchema.extend({ changes: z.array(changeSchema) })),
  refused: z.array(z.object({ line: z.number(), message: z.string() })),
})

export type RosterField = (typeof ROSTER_FIELDS)[number]
export type RosterOptions = z.infer<typeof rosterOptionsSchema>
export type RosterReport = z.infer<typeof rosterReportSchema>
