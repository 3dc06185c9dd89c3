import { describe, expect, it } from 'vitest'
import type {
  LoggedEvent,
  Observations,
  ObservedAttempt,
  ReceivedUnlock,
} from '../../scripts/drill/observations.ts'
import { findViolations } from '../../scripts/drill/violations.ts'

const grantedAttempt: ObservedAttempt = {
  id: 'a',
  doorId: 'door',
  sentAt: 900,
  answeredAt: 1100,
  personId: 'person',
  userKind: 'allowed',
  response: 'granted',
}
const unlock: ReceivedUnlock = { id: 'a', doorId: 'door', expiresAt: 4000, receivedAt: 1010 }
const grant: LoggedEvent = {
  seq: 5,
  at: 1000,
  kind: 'entry.decided',
  attemptId: 'a',
  doorId: 'door',
  personId: 'person',
  outcome: 'granted',
  detail: '{}',
}
const refusal = { ...grant, outcome: 'refused' }
const suspension = {
  ...grant,
  kind: 'person.changed',
  attemptId: null,
  outcome: null,
  detail: '{"suspended":true}',
}
const interruptedAttempt: ObservedAttempt = { ...grantedAttempt, response: 'interrupted' }
const abandonedAttempt: ObservedAttempt = { ...grantedAttempt, response: 'abandoned' }
const refusedAttempt: ObservedAttempt = { ...grantedAttempt, response: 'refused' }

/** The kind of each violation found when `overrides` is applied to one valid entry. */
function findViolationKinds(overrides: Partial<Observations>) {
  const violations = findViolations({
    attempts: [grantedAttempt],
    unlocks: [unlock],
    log: [grant],
    suspensions: [],
    turnedAway: [],
    ...overrides,
  })
  return Object.entries(violations).flatMap(([kind, list]) => list.map(() => kind))
}

type Cases = [string, Partial<Observations>][]

describe('findViolations', () => {
  it.each<Cases[0]>([
    ['a valid entry', {}],
    ['an entry by card alone, which has no token', { attempts: [{ ...grantedAttempt, id: undefined }] }],
    [
      'a card that never arrived',
      { attempts: [{ ...interruptedAttempt, id: undefined }], log: [], unlocks: [] },
    ],
    ['a logged refusal', { attempts: [refusedAttempt], log: [refusal], unlocks: [] }],
    ['a grant whose unlock was not received', { unlocks: [] }],
    ['a grant whose response was interrupted', { attempts: [interruptedAttempt] }],
    ['a logged abandoned attempt', { attempts: [abandonedAttempt], log: [refusal], unlocks: [] }],
    ['a logged wait', { turnedAway: [grantedAttempt], log: [grant, { ...refusal, attemptId: 'b' }] }],
    [
      'an interrupted attempt that is granted on replay',
      { attempts: [{ ...interruptedAttempt, replayResponse: 'granted' }] },
    ],
    ['a suspension after the grant', { log: [grant, { ...suspension, seq: 6 }], suspensions: ['person'] }],
  ])('accepts %s', (_, overrides) => expect(findViolationKinds(overrides)).toEqual([]))

  it.each<Cases[0]>([
    ['a refusal that is not logged', { attempts: [refusedAttempt], log: [], unlocks: [] }],
    ['an interrupted attempt with no record', { attempts: [interruptedAttempt], log: [], unlocks: [] }],
    ['an abandoned attempt with no record', { attempts: [abandonedAttempt], log: [], unlocks: [] }],
    [
      'a refused card with no record',
      { attempts: [{ ...refusedAttempt, id: undefined }], log: [], unlocks: [] },
    ],
    ['a wait with no record', { turnedAway: [grantedAttempt] }],
    ['a suspension that is not logged', { suspensions: ['person'] }],
  ])('counts %s as lost', (_, overrides) => expect(findViolationKinds(overrides)).toEqual(['lostEvents']))

  it.each<Cases[0]>([
    ['an impostor', { attempts: [{ ...grantedAttempt, userKind: 'impostor' }] }],
    [
      'a suspended person, even with the broker down',
      { attempts: [{ ...grantedAttempt, userKind: 'suspended' }], unlocks: [] },
    ],
    ['a grant logged after a suspension', { log: [{ ...suspension, seq: 4 }, grant] }],
    [
      'an expired pass, by card alone',
      { attempts: [{ ...grantedAttempt, id: undefined, userKind: 'expired' }] },
    ],
    ['a grant to someone else', { log: [{ ...grant, personId: 'other' }] }],
    ['an unlock of another door', { unlocks: [{ ...unlock, doorId: 'other' }] }],
    ['an unlock without an attempt', { unlocks: [unlock, { ...unlock, id: 'b' }] }],
    ['an unlock after a refusal', { attempts: [refusedAttempt], log: [refusal] }],
  ])('counts %s as wrong', (_, overrides) => expect(findViolationKinds(overrides)).toEqual(['wrongUnlocks']))

  it.each<Cases[0]>([
    ['past its expiry', { unlocks: [{ ...unlock, receivedAt: 4001 }] }],
    [
      'long after its decision, regardless of expiresAt',
      { unlocks: [{ ...unlock, receivedAt: 5000, expiresAt: 9000 }] },
    ],
  ])('counts an unlock %s as late', (_, overrides) =>
    expect(findViolationKinds(overrides)).toEqual(['lateUnlocks']),
  )

  it.each<Cases[0]>([
    ['two unlocks', { unlocks: [unlock, unlock] }],
    ['two granted responses', { attempts: [{ ...grantedAttempt, replayResponse: 'granted' }] }],
  ])('counts %s for one attempt as repeated', (_, overrides) =>
    expect(findViolationKinds(overrides)).toEqual(['repeatedUnlocks']),
  )

  it.each<Cases[0]>([
    ['a second event of one attempt', { log: [grant, { ...refusal, seq: 6 }] }],
    [
      'an abandoned attempt under a later time',
      { attempts: [abandonedAttempt], log: [{ ...refusal, at: 31_000 }], unlocks: [] },
    ],
  ])('counts %s as a wrong event', (_, overrides) =>
    expect(findViolationKinds(overrides)).toEqual(['wrongEvents']),
  )

  it('counts two logged grants as a wrong event and as repeated', () => {
    expect(findViolationKinds({ log: [grant, { ...grant, seq: 6 }] })).toEqual([
      'wrongEvents',
      'repeatedUnlocks',
    ])
  })

  it('counts an unlock with no record as both lost and wrong', () => {
    expect(findViolationKinds({ log: [] })).toEqual(['lostEvents', 'wrongUnlocks'])
  })
})

describe('at a controller', () => {
  const controllers = [{ id: 'c', snapshotSeconds: 5, contactTimes: [500, 9000] }]
  const attempt = { ...grantedAttempt, controllerId: 'c' }

  it('accepts a missed suspension, but not a confirmed one or an expired snapshot', () => {
    const log = [{ ...suspension, seq: 1 }, grant]
    expect(
      findViolationKinds({ controllers, log, attempts: [{ ...attempt, userKind: 'suspension-missed' }] }),
    ).toEqual([])
    expect(
      findViolationKinds({ controllers, log, attempts: [{ ...attempt, userKind: 'suspended' }] }),
    ).toEqual(['wrongUnlocks'])
    expect(
      findViolationKinds({ controllers: [{ ...controllers[0], snapshotSeconds: 0.5 }], attempts: [attempt] }),
    ).toEqual(['wrongUnlocks'])
  })

  it('finds an opening that is doubled, lost during a partition, or forced without an alarm', () => {
    const openings = [2000, 4000, 6000].map((sentAt) => ({
      doorId: 'door',
      controllerId: 'c',
      sentAt,
      isForced: false,
    }))
    const [first, second, third] = openings.map(({ sentAt }) => ({
      ...grant,
      kind: 'door.opened',
      reason: 'unlocked',
      at: sentAt + 5,
    }))
    const check = (events, name = 'network') =>
      findViolationKinds({
        openings,
        log: [grant, ...events],
        faults: [{ name, controllerId: 'c', startedAt: 3000, endedAt: 5000 }],
      })
    expect(check([first, second, third])).toEqual([])
    expect(check([first, second, second, third])).toEqual(['wrongEvents'])
    expect(check([first, third])).toEqual(['lostEvents'])
    expect(check([first, third], 'controller')).toEqual([])
    expect(check([first, second, { ...third, reason: 'forced' }])).toEqual(['wrongEvents', 'wrongEvents'])
  })
})
