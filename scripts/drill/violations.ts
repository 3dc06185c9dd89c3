/**
 * Checks the kiosks' responses, the commands that the locks received and the audit log against each other.
 */
import { UNLOCK_LIFETIME_MS } from '../../src/access-control/devices/locks/unlock.ts'
import { addContactViolations } from './contact-violations.ts'
import type {
  LoggedEvent,
  Observations,
  ObservedAttempt,
  ObservedRequest,
  ReceivedUnlock,
  Violations,
} from './observations.ts'

function explainLostEvent(
  { response, replayResponse }: ObservedAttempt,
  events: readonly LoggedEvent[],
): string | undefined {
  // A replay is a decision only if it completes an interrupted attempt.
  const decision = replayResponse === 'granted' ? replayResponse : response
  if (decision === 'interrupted' || decision === 'abandoned')
    return events.length > 0 ? undefined : 'began, but has no record'
  return events.some(({ outcome }) => outcome === decision)
    ? undefined
    : `was ${decision}, but that decision is not in the log`
}

const isDuring = ({ at }: LoggedEvent, { sentAt, answeredAt }: ObservedRequest): boolean =>
  at >= sentAt && at <= answeredAt

/**
 * Indexes `attempts` by id. One without an id takes that of the decision that was logged at its door while it lasted.
 * If there is none, it is dropped when its only request may never have arrived, and otherwise counts as lost.
 */
function indexAttempts({ attempts, log }: Observations): Map<string, ObservedAttempt> {
  const attemptsById = new Map(attempts.flatMap((attempt) => (attempt.id ? [[attempt.id, attempt]] : [])))
  const decisionsByDoor = Map.groupBy(
    log.filter(({ kind, attemptId }) => kind === 'entry.decided' && !attemptsById.has(attemptId!)),
    ({ doorId }) => doorId,
  )
  for (const attempt of attempts.filter(({ id }) => !id)) {
    const event = decisionsByDoor.get(attempt.doorId)?.find((decision) => isDuring(decision, attempt))
    if (event || attempt.response !== 'interrupted')
      attemptsById.set(event?.attemptId ?? `at ${attempt.doorId} at ${attempt.sentAt}`, attempt)
  }
  return attemptsById
}

function explainWrongEvent(
  attempt: ObservedAttempt | undefined,
  events: readonly LoggedEvent[],
): string | undefined {
  if (events.length > 1) return `has ${events.length} events`
  if (!attempt || events.length === 0 || isDuring(events[0], attempt)) return undefined
  return `lasted from ${attempt.sentAt} to ${attempt.answeredAt}, but is logged at ${events[0].at}`
}

function explainWrongUnlock(
  attempt: ObservedAttempt | undefined,
  grant: LoggedEvent | undefined,
  unlocks: readonly ReceivedUnlock[],
  suspension: LoggedEvent | undefined,
  controllers: Observations['controllers'],
): string | undefined {
  if (!attempt) return 'was granted, though no kiosk confirmed it'
  if (attempt.userKind !== 'allowed' && attempt.userKind !== 'suspension-missed')
    return `admitted a user of the kind "${attempt.userKind}"`
  if (!grant) return 'was granted with no grant in the log'
  if (grant.personId !== attempt.personId) return 'was granted to someone else'
  const controller = controllers?.find(({ id }) => id === attempt.controllerId)
  if (controller) {
    const lastContactAt = controller.contactTimes.findLast((time) => time <= grant.at) ?? 0
    if (grant.at >= lastContactAt + 1000 * controller.snapshotSeconds)
      return 'was granted on an expired snapshot'
  } else if (suspension && grant.seq > suspension.seq) return 'was granted after the suspension was logged'
  if ([grant, ...unlocks].some(({ doorId }) => doorId !== attempt.doorId)) return 'opened another door'
  if (unlocks.length > 0 && attempt.response === 'refused') return 'opened the door, though it was refused'
  return undefined
}

/** An incorrect grant counts as a wrong unlock even if an injected fault kept the command from the lock. */
export function findViolations(observations: Observations): Violations {
  const { suspensions, unlocks, log, turnedAway } = observations
  const violations: Violations = {
    lostEvents: [],
    wrongEvents: [],
    wrongUnlocks: [],
    lateUnlocks: [],
    repeatedUnlocks: [],
  }
  const attemptsById = indexAttempts(observations)
  const unlocksById = Map.groupBy(unlocks, ({ id }) => id)
  const decisions = Map.groupBy(
    log.filter(({ kind }) => kind === 'entry.decided'),
    ({ attemptId }) => attemptId,
  )
  const suspensionEvents = Map.groupBy(
    log.filter(({ kind, detail }) => kind === 'person.changed' && JSON.parse(detail).suspended === true),
    ({ personId }) => personId,
  )
  for (const id of suspensions)
    if (!suspensionEvents.has(id)) violations.lostEvents.push(`The suspension of ${id} is not in the log.`)

  const refusalsByDoor = Map.groupBy(
    log.filter(
      ({ kind, outcome, attemptId }) =>
        kind === 'entry.decided' && outcome === 'refused' && !attemptsById.has(attemptId!),
    ),
    ({ doorId }) => doorId,
  )
  for (const request of turnedAway) {
    if (!refusalsByDoor.get(request.doorId)?.some((event) => isDuring(event, request)))
      violations.lostEvents.push(`A card that was told to wait at ${request.sentAt} is not in the log.`)
  }

  for (const id of new Set([...attemptsById.keys(), ...unlocksById.keys(), ...decisions.keys()])) {
    const addViolation = (kind: keyof Violations, explanation?: string | false): void => {
      if (explanation) violations[kind].push(`Attempt ${id} ${explanation}.`)
    }
    const attempt = attemptsById.get(id!)
    const events = decisions.get(id) ?? []
    const grants = events.filter(({ outcome }) => outcome === 'granted')
    const commands = unlocksById.get(id!) ?? []
    const grantedResponses = [attempt?.response, attempt?.replayResponse].filter(
      (response) => response === 'granted',
    )
    const grantCount = Math.max(grants.length, commands.length, grantedResponses.length)
    const suspension = suspensionEvents.get(attempt?.personId ?? null)?.[0]
    const deadline = (grants[0]?.at ?? Infinity) + UNLOCK_LIFETIME_MS

    addViolation('lostEvents', attempt && explainLostEvent(attempt, events))
    addViolation('wrongEvents', explainWrongEvent(attempt, events))
    addViolation(
      'wrongUnlocks',
      grantCount > 0 &&
        explainWrongUnlock(attempt, grants[0], commands, suspension, observations.controllers),
    )
    addViolation('repeatedUnlocks', grantCount > 1 && `was granted or unlocked ${grantCount} times`)
    for (const { receivedAt, expiresAt } of commands) {
      const overdueMs = receivedAt - Math.min(expiresAt, deadline)
      addViolation('lateUnlocks', overdueMs > 0 && `reached its lock ${overdueMs} ms after it expired`)
    }
  }
  addContactViolations(observations, violations)
  return violations
}
