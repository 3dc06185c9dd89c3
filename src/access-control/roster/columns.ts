import { quote } from '../../core/index.ts'
import { normalizeHeading, type Row } from '../../datasets/index.ts'
import { ROSTER_FIELDS, type RosterField as Field } from './schemas.ts'

const PERSON_PATTERN =
  '(student|staff|employee|person|personnel|user|member|university|matriculation|registration|payroll|campus|pupil)'
const NUMBER_PATTERN = '(id|idnumber|number|no|num|nr|ref|reference)'
const VALIDITY_PATTERN =
  '(valid|access|expected|planned|actual|contract|course|programme|program|employment|membership)?'

/** Headings are matched ignoring case, spaces, punctuation and bracketed notes. */
const HEADING_PATTERNS: Record<Field, string> = {
  reference: `ref|reference|ref(erence)?${NUMBER_PATTERN}|id|id(number|no)|identifier|${PERSON_PATTERN}${NUMBER_PATTERN}`,
  name: `(full|display|${PERSON_PATTERN})?name`,
  givenName: '(first|given|fore)names?',
  familyName: '(last|family|sur)name',
  groups: 'group(s|names?|\\d+)?|(access|door)(groups?|levels?)|memberof',
  validFrom: `${VALIDITY_PATTERN}(from|start|starts)(date)?|firstday|(date)?joined|(hire|join|joining)date|datefrom`,
  validUntil:
    `(valid|access)(to|till|through)|${VALIDITY_PATTERN}(until|end|ends|expires|expiry|expiration)(date)?|to|dateto|lastday|` +
    `${VALIDITY_PATTERN}(leaving|leave|termination|completion|graduation)date|date(left|ofleaving)|lastworkingday`,
  suspended: '(is)?(suspended|disabled|blocked|inactive)',
  active: '(is)?(active|enabled)',
  status: `(${PERSON_PATTERN}|account|enroll?ment|employment)?status`,
  card: `(access|id)?(card|badge|fob|rfid)(${NUMBER_PATTERN}|uid|serial)?`,
  email: `(${PERSON_PATTERN}|work|business|company|institution|institutional|school|primary|contact)?e?mail(address)?`,
}
/** Treated as the groups column only if the file has no other. */
const CATEGORY_HEADING = new RegExp(`^(${PERSON_PATTERN}?(category|role|affiliation)|${PERSON_PATTERN}type)$`)

export interface RosterColumn {
  readonly heading: string
  readonly field: Field | null
}

const FIELD_MATCHERS = ROSTER_FIELDS.map(
  (field) => [field, new RegExp(`^(${HEADING_PATTERNS[field]})$`)] as const,
)

function matchField(heading: string): Field | null {
  const normalized = normalizeHeading(heading)
  return FIELD_MATCHERS.find(([, pattern]) => pattern.test(normalized))?.[0] ?? null
}

/**
 * The number of distinct fields that a row names, or 0 unless it names the reference and at least one other.
 */
export function scoreRosterHeader({ cells }: Row): number {
  const fields = new Set(cells.flatMap((heading) => matchField(heading) ?? []))
  return fields.has('reference') && fields.size > 1 ? fields.size : 0
}

/** The field that at most one column may supply. Null for groups, which may span several columns. */
const getExclusiveField = (field: Field | null): Field | null =>
  field === 'groups' ? null : field === 'active' || field === 'status' ? 'suspended' : field

function inferColumns(headings: readonly string[]): RosterColumn[] {
  const columns = headings.map((heading) => ({ heading, field: matchField(heading) }))
  const getColumns = (field: Field): typeof columns => columns.filter((column) => column.field === field)
  // Beside "Surname", "Name" is the given name.
  if (getColumns('familyName').length > 0 && getColumns('givenName').length === 0) {
    for (const column of getColumns('name'))
      if (normalizeHeading(column.heading) === 'name') column.field = 'givenName'
  }
  if (getColumns('reference').some(({ heading }) => normalizeHeading(heading) === 'reference')) {
    for (const column of getColumns('reference'))
      if (normalizeHeading(column.heading) !== 'reference') column.field = null
  }
  // Of several addresses, the first is used. The preview lists the others as not used.
  for (const column of getColumns('email').slice(1)) column.field = null
  const category = columns.find(({ heading }) => CATEGORY_HEADING.test(normalizeHeading(heading)))
  if (category && getColumns('groups').length === 0) category.field = 'groups'
  if (getColumns('suspended').length + getColumns('active').length > 0)
    for (const column of getColumns('status')) column.field = null
  return columns
}

/**
 * `columnOption` is the `columns` option. A field that it assigns to one column is removed from any column
 * inferred to have it.
 */
export function resolveColumns({ cells }: Row, columnOption: string = ''): RosterColumn[] {
  const overrides = new Map(
    [...columnOption.matchAll(/(\d+):(\w+)/g)].map(([, columnNumber, field]) => [
      Number(columnNumber) - 1,
      field === 'none' ? null : (field as Field),
    ]),
  )
  const overriddenFields = new Set([...overrides.values()].flatMap((field) => getExclusiveField(field) ?? []))
  return inferColumns(cells).map(({ heading, field }, index) => {
    const override = overrides.get(index)
    if (override !== undefined) return { heading, field: override }
    return { heading, field: overriddenFields.has(getExclusiveField(field)!) ? null : field }
  })
}

/** Returns an error message if a field is duplicated or the reference is missing. */
export function validateColumns(columns: readonly RosterColumn[]): string | undefined {
  const seen = new Map<Field | null, string>()
  for (const { heading, field } of columns) {
    const exclusiveField = getExclusiveField(field)
    if (exclusiveField && seen.has(exclusiveField))
      return `The columns ${quote(seen.get(exclusiveField)!)} and ${quote(heading)} mean the same. Choose which to use, or remove one.`
    seen.set(exclusiveField, heading)
  }
  if (seen.has('reference')) return undefined
  return 'No column holds the reference, which is each person\'s own number. Choose one, or head it "reference".'
}

export function getColumnWarnings(columns: readonly RosterColumn[]): string[] {
  const isMissing = (expected: Field): boolean => !columns.some(({ field }) => field === expected)
  const unused = columns
    .filter(({ heading, field }) => heading && !field)
    .map(({ heading }) => quote(heading))
  return [
    isMissing('groups') && 'No column gives groups, so no door will open for new people.',
    isMissing('validUntil') && 'No column gives a last day, so new people’s access will never end.',
    unused.length > 0 && `Not used: ${unused.join(', ')}.`,
  ].filter((warning) => warning !== false)
}
