/** Checks the openings that the doors' contacts published against the audit log. */
import type { Fault } from './faults.ts'
import type { LoggedEvent, Observations, PublishedOpening, Violations } from './observations.ts'

/** An opening is logged at its arrival, at most this long after it was published. */
const MAX_DELAY_MS = 5000

/** A contact's message is not queued, so it is lost while its receiver is down. A partition is no excuse. */
const interruptsDelivery = ({ name, controllerId }: Fault, opening: PublishedOpening): boolean =>
  name === 'broker' || (name !== 'network' && controllerId === opening.controllerId)

function checkDoor(
  openings: readonly PublishedOpening[],
  events: readonly LoggedEvent[],
  faults: readonly Fault[],
  violations: Violations,
): void {
  const matches = new Map<PublishedOpening, LoggedEvent>()
  for (const event of events.filter(({ kind }) => kind === 'door.opened')) {
    const { at, doorId, reason } = event
    const opening = openings.findLast(
      (item) => item.sentAt <= at && at - item.sentAt < MAX_DELAY_MS && !matches.has(item),
    )
    if (opening) matches.set(opening, event)
    if (!opening) violations.wrongEvents.push(`Door ${doorId} is logged as opened at ${at} once too often.`)
    else if (reason !== (opening.isForced ? 'forced' : 'unlocked'))
      violations.wrongEvents.push(`The opening of door ${doorId} at ${at} is logged as ${reason}.`)
    const alarms = events.filter(
      (other) => other.kind === 'alarm.raised' && other.reason === 'forced-open' && other.at === at,
    )
    const expectedCount =
      reason === 'forced'
        ? events.filter((other) => other.kind === 'door.opened' && other.at === at).length
        : 0
    if (alarms.length !== expectedCount)
      violations.wrongEvents.push(
        `The ${reason} opening of door ${doorId} at ${at} raised ${alarms.length} alarms.`,
      )
  }
  // Between two logged openings with no outage in between, the receiver was subscribed throughout.
  for (const [index, opening] of openings.entries()) {
    if (matches.has(opening)) continue
    const [before, after] = [
      openings.slice(0, index).findLast((item) => matches.has(item)),
      openings.slice(index).find((item) => matches.has(item)),
    ]
    if (!before || !after) continue
    const isExcused = faults.some(
      (fault) =>
        interruptsDelivery(fault, opening) &&
        fault.endedAt >= before.sentAt &&
        fault.startedAt <= matches.get(after)!.at,
    )
    if (!isExcused)
      violations.lostEvents.push(
        `The opening of door ${opening.doorId} at ${opening.sentAt} is not in the log.`,
      )
  }
}

export function addContactViolations(
  { openings = [], faults = [], log }: Observations,
  violations: Violations,
): void {
  const openingsByDoor = Map.groupBy(openings, ({ doorId }) => doorId)
  for (const [doorId, events] of Map.groupBy(
    log.filter(({ kind }) => kind === 'door.opened' || kind === 'alarm.raised'),
    (event) => event.doorId,
  ))
    checkDoor(openingsByDoor.get(doorId!) ?? [], events, faults, violations)
}
