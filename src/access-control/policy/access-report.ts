import type { Site } from '../context.ts'
import { paginatePeople, readPerson, selectGroupMembers, type TemplateStatus } from '../people/queries.ts'
import type { Person } from '../people/schemas.ts'
import { requireDoor } from './doors.ts'
import {
  checkEntitlement,
  type DoorPolicy,
  type Entitlement,
  loadPolicy,
  loadRules,
  POLICY_REFUSALS,
} from './entitlement.ts'
import { selectCardFlow } from './factors.ts'
import { getLocalTime, getScheduleState } from './schedule.ts'
import type { AccessExplanation, AccessPage, AccessQuery, ExplainQuery } from './schemas.ts'
import { getSettings } from './settings.ts'
import { parseDateTime } from './time-zone.ts'

async function resolveTime(site: Site, at: string | number = site.clock()): Promise<number> {
  if (typeof at === 'number') return at
  return parseDateTime(at, (await getSettings(site)).timeZone)
}

function describeEntitlement(
  person: Person,
  { door, rules, calendar }: DoorPolicy,
  time: number,
): Entitlement & { message: string } {
  const holder = { ...person, groupIds: person.groups.map(({ id }) => id) }
  const result = checkEntitlement(holder, door, rules, calendar, time)
  return {
    ...result,
    message: result.allowed ? 'The rules admit this person.' : POLICY_REFUSALS[result.reason],
  }
}

interface CredentialReport {
  readonly identification: string
  /** The credentials that the person lacks. Undefined if they have enough. */
  readonly missing?: string
}

/** `isFaceAccepted` is whether an enrolled face could replace one of the two factors. */
function describeCardAndPin(person: Person, cause: string, isFaceAccepted: boolean): CredentialReport {
  const factors = [person.cards.length === 0 && 'a card', !person.hasPin && 'a PIN'].filter(Boolean)
  if (factors.length === 0) return { identification: 'They enter by card and PIN.' }
  const needed = factors.join(' and ')
  if (!isFaceAccepted) return { identification: `${cause}. They need ${needed}.`, missing: needed }
  const isPending = person.enrolment === 'pending'
  return {
    identification: `${cause}. To enter without it, they need ${needed}.`,
    missing:
      factors.length === 1
        ? `${needed} or ${isPending ? 'their face approved' : 'a face'}`
        : `two of card, PIN and ${isPending ? 'approved ' : ''}face`,
  }
}

/** Compares the credentials of `person` with those that `policy` requires at `time`. */
function describeCredentials(person: Person, policy: DoorPolicy, time: number): CredentialReport {
  const { enrolment, cards, hasPin } = person
  const isEnrolled = enrolment === 'active' || enrolment === 'unusable'
  const { factor, waiver } = selectCardFlow(policy, { ...person, isEnrolled }, time)
  if (factor === 'none')
    return cards.length > 0
      ? { identification: 'They enter by card alone.' }
      : { identification: 'This door asks for a card, and they have none.', missing: 'a card' }
  if (factor === 'pin') {
    if (policy.mode === 'card-and-pin')
      return describeCardAndPin(person, 'This door asks for card and PIN', false)
    if (policy.isFallbackActive) return describeCardAndPin(person, 'The camera is broken', false)
    if (waiver) return describeCardAndPin(person, 'They are exempt from the face check', false)
    const cause = enrolment === 'pending' ? 'Their enrolment awaits approval' : 'Their face is not enrolled'
    return describeCardAndPin(person, cause, true)
  }
  if (enrolment === 'unusable')
    return { identification: 'Their templates cannot be used. Enrol them again.', missing: 'a new enrolment' }
  if (waiver)
    return cards.length > 0
      ? { identification: 'They enter by card and face, without head turns.' }
      : {
          identification: 'Their exemption from head turns applies only if they begin with a card.',
          missing: 'a card',
        }
  if (policy.mode === 'face-only') return { identification: 'They enter by face alone.' }
  const factors = [cards.length > 0 && 'card', hasPin && 'PIN'].filter(Boolean)
  return factors.length > 0
    ? { identification: `They enter by face, confirmed by ${factors.join(' or ')}.` }
    : {
        identification: 'This door confirms a face by a card or a PIN, and they have neither.',
        missing: 'a card or a PIN',
      }
}

/** Lists the people in `query.scope`, by default those with a rule at the door, each with their entitlement at `query.at`. */
export async function listDoorAccess(
  site: Site,
  doorId: string,
  query: AccessQuery = {},
  templateStatus?: TemplateStatus,
): Promise<AccessPage> {
  const { db } = site
  await requireDoor(db, doorId)
  const time = await resolveTime(site, query.at)
  const policy = await loadPolicy(db, doorId, time)
  const groupIds = policy.rules.map(({ groupId }) => groupId)
  const searchesEveryone = query.scope === 'everyone' && query.search?.trim()
  const selection = searchesEveryone ? db.selectFrom('people') : selectGroupMembers(db, groupIds)
  const page = await paginatePeople(db, selection, query, templateStatus)
  const items = page.items.map((person) => {
    const { missing } = describeCredentials(person, policy, time)
    return { ...person, ...describeEntitlement(person, policy, time), canIdentify: !missing, missing }
  })
  return { ...page, items }
}

/** Evaluates the current rules at `query.at`. Past decisions are in the audit log. */
export async function explainAccess(
  site: Site,
  doorId: string,
  query: ExplainQuery,
  templateStatus?: TemplateStatus,
): Promise<AccessExplanation> {
  await requireDoor(site.db, doorId)
  const person = await readPerson(site.db, query.personId, templateStatus)
  const at = await resolveTime(site, query.at)
  const policy = await loadPolicy(site.db, doorId, at)
  const { calendar } = policy
  const localTime = getLocalTime(at, calendar.timeZone)
  const { identification, missing } = describeCredentials(person, policy, at)
  const weekday = Temporal.PlainDate.from(localTime.today.date).toLocaleString('en', { weekday: 'long' })
  return {
    ...describeEntitlement(person, policy, at),
    canIdentify: !missing,
    identification,
    mode: policy.mode,
    at,
    localTime: `${weekday} ${localTime.today.date} ${localTime.time} ${calendar.timeZone}`,
    rules: (await loadRules(site.db, doorId))
      .filter((rule) => person.groups.some(({ id }) => id === rule.groupId))
      .map((rule) => ({ ...rule, state: getScheduleState(rule, calendar, localTime) })),
  }
}
