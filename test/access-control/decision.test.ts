import * as fc from 'fast-check'
import { expect, it } from 'vitest'
import { decideAccess } from '../../src/access-control/attempts/index.ts'
import { getActiveMode } from '../../src/access-control/policy/modes.ts'

const MODES = ['confirmed', 'face-only', 'card-and-pin', 'card-only'] as const
/** Monday 5 January 2026, 12:00 UTC. */
const NOON = Date.UTC(2026, 0, 5, 12)
const [YESTERDAY, TODAY, TOMORROW] = ['2026-01-04', '2026-01-05', '2026-01-06']
const CALENDAR = { timeZone: 'UTC', holidays: new Set<string>() }
const RULE = { groupId: 'g', windows: [{ days: [1], from: '09:00', to: '17:00' }], onHolidays: false }
const MATCH = { result: 'match', personId: 'a', templateId: 't' } as const

/** Returns `usual` in most cases, so that many generated attempts are one change away from a grant. */
const mostly = (usual, ...others) =>
  fc.oneof({ weight: 3, arbitrary: fc.constant(usual) }, { weight: 1, arbitrary: fc.constantFrom(...others) })

const exemptionArbitrary = (kind: string) =>
  fc.constantFrom(
    [],
    [{ kind, validFrom: TODAY, validUntil: TODAY }],
    [{ kind, validFrom: YESTERDAY, validUntil: YESTERDAY }],
    [{ kind, validFrom: TOMORROW, validUntil: TOMORROW }],
  )
const personArbitrary = fc
  .tuple(mostly('t', null), exemptionArbitrary('head-turns'), exemptionArbitrary('face-check'))
  .map(([templateId, ...exemptions]) => ({
    id: 'a',
    suspended: false,
    validFrom: TODAY,
    validUntil: TODAY,
    pass: { startsAt: NOON, endsAt: NOON + 1 },
    groupIds: ['g'],
    templateId,
    isEnrolled: templateId !== null,
    exemptions: exemptions.flat(),
  }))
const evidenceArbitrary = fc.record({
  person: fc.option(personArbitrary, { nil: undefined }),
  byCard: fc.boolean(),
  card: mostly(true, undefined, undefined, false),
  pin: fc.constantFrom(undefined, undefined, true, true, false),
  face: fc.oneof(
    fc.constant(undefined),
    mostly(MATCH, { ...MATCH, personId: 'b' }, { ...MATCH, templateId: 'old' }, { result: 'no-match' }),
  ),
  liveness: fc.record({
    passive: mostly('live', 'still', 'doubtful', 'unavailable', 'spoof'),
    turnCount: mostly(3, 0, 1, 5),
  }),
  isTurnExempt: mostly(false, true),
  failure: mostly(undefined, undefined, 'flat', 'error'),
})
const policyArbitrary = fc.record({
  door: fc.constant({ lockdown: false }),
  mode: fc.constantFrom(...MODES),
  headTurns: fc.constantFrom(0, 1, 3),
  isFallbackActive: mostly(false, true),
  rules: fc.constant([RULE]),
  calendar: fc.constant(CALENDAR),
})

const isExemptToday = (person, kind: string) =>
  person?.exemptions.some((exemption) => exemption.kind === kind && exemption.validFrom === TODAY)

it('grants exactly when the factors of the mode are present, and never against contrary evidence', async () => {
  const methods = new Set<string>()
  const property = fc.property(policyArbitrary, evidenceArbitrary, (policy, evidence) => {
    const { mode, isFallbackActive } = policy
    const { person, byCard, card, pin, face, isTurnExempt, failure } = evidence
    const { passive, turnCount } = evidence.liveness
    const hasLiveness =
      turnCount >= { live: 0, still: 1, doubtful: 3, unavailable: 3, spoof: 5 }[passive] &&
      (isTurnExempt || turnCount >= policy.headTurns)
    const isFaceValid =
      face === MATCH &&
      (hasLiveness || (isTurnExempt && pin)) &&
      person?.isEnrolled &&
      (!isTurnExempt || isExemptToday(person, 'head-turns'))
    const hasCard = person && byCard && !face
    const isFaceWaived = !person?.isEnrolled || isFallbackActive || isExemptToday(person, 'face-check')
    const hasFactors = {
      confirmed: (isFaceValid && (card || pin)) || (hasCard && pin && isFaceWaived),
      'face-only': isFaceValid || (hasCard && pin && isFaceWaived),
      'card-and-pin': hasCard && pin,
      'card-only': hasCard || (isFaceValid && card),
    }[mode]
    const hasContraryEvidence = failure || card === false || pin === false || (byCard && !card)
    const verdict = decideAccess(policy, evidence, NOON)
    expect(verdict.outcome === 'granted').toBe(Boolean(hasFactors && !hasContraryEvidence))
    if (verdict.outcome === 'granted') methods.add(verdict.reason).add(verdict.waiver ?? verdict.reason)
  })
  await fc.assert(property, { seed: 1, numRuns: 6000 })
  // Six methods and three waivers.
  expect(methods.size).toBe(9)
})

it('refuses every kind of grant under each restriction, with that reason', async () => {
  const restrictions: [reason: string, policy: object, person: object][] = [
    ['lockdown', { door: { lockdown: true } }, {}],
    ['suspended', {}, { suspended: true }],
    ['not-yet-valid', {}, { validFrom: TOMORROW }],
    ['expired', {}, { validUntil: YESTERDAY }],
    ['pass-not-started', {}, { pass: { startsAt: NOON + 1, endsAt: NOON + 2 } }],
    ['pass-expired', {}, { pass: { startsAt: 0, endsAt: NOON } }],
    ['no-rule', {}, { groupIds: ['other'] }],
    ['holiday', { calendar: { ...CALENDAR, holidays: new Set([TODAY]) } }, {}],
    ['out-of-hours', { rules: [{ ...RULE, windows: [{ days: [1], from: '09:00', to: '12:00' }] }] }, {}],
  ]
  const property = fc.property(policyArbitrary, evidenceArbitrary, (policy, evidence) => {
    fc.pre(decideAccess(policy, evidence, NOON).outcome === 'granted')
    for (const [reason, policyChange, personChange] of restrictions) {
      const person = { ...evidence.person, ...personChange }
      expect(decideAccess({ ...policy, ...policyChange }, { ...evidence, person }, NOON)).toEqual({
        outcome: 'refused',
        reason,
      })
    }
  })
  await fc.assert(property, { seed: 2, numRuns: 400 })
})

it('takes the mode from the first open period, and otherwise from the door', () => {
  const createPeriod = (mode, from, to, onHolidays = false) => ({
    mode,
    windows: [{ days: [1], from, to }],
    onHolidays,
  })
  const door = {
    mode: 'confirmed' as const,
    modeSchedule: [
      createPeriod('card-only', '08:00', '18:00'),
      createPeriod('card-and-pin', '17:00', '02:00', true),
    ],
  }
  const getModes = (calendar) =>
    [7.99, 8, 17.5, 18, 25, 26].map((hour) => getActiveMode(door, calendar, NOON + (hour - 12) * 3_600_000))
  expect(getModes(CALENDAR).join()).toBe('confirmed,card-only,card-only,card-and-pin,card-and-pin,confirmed')
  expect(getModes({ ...CALENDAR, holidays: new Set([TODAY]) }).join()).toBe(
    'confirmed,confirmed,card-and-pin,card-and-pin,card-and-pin,confirmed',
  )
})
