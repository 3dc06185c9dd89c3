import { VIOLATION_KINDS } from './observations.ts'
import type { DrillResult } from './run.ts'

const MAX_LISTED_VIOLATIONS = 10

export function computeTotals(results: readonly DrillResult[]): Record<string, number> {
  const countItems = (getItems: (result: DrillResult) => readonly unknown[]): number =>
    results.flatMap(getItems).length
  return {
    attempts: countItems(({ attempts }) => attempts),
    offlineAttempts: countItems(({ attempts }) => attempts.filter(({ isOffline }) => isOffline)),
    faults: countItems(({ faults }) => faults),
    ...Object.fromEntries(
      VIOLATION_KINDS.map((kind) => [kind, countItems(({ violations }) => violations[kind])]),
    ),
  }
}

/** Returns an empty array if the drill passed. */
export const listFailures = ({ violations, problems }: DrillResult): string[] => [
  ...VIOLATION_KINDS.flatMap((kind) => violations[kind].slice(0, MAX_LISTED_VIOLATIONS)),
  ...problems,
]

function formatCounts(values: readonly string[]): string {
  const countOccurrences = (value: string): number => values.filter((other) => other === value).length
  return [...new Set(values)]
    .toSorted()
    .map((value) => `${countOccurrences(value)} ${value}`)
    .join(', ')
}

export function formatSummary(name: string, result: DrillResult): string {
  const { attempts, faults, unlocks, suspensions, log } = result
  const answered = new Set(
    log.filter(({ kind }) => kind === 'lock.answered').map(({ attemptId }) => attemptId),
  )
  const grants = log.filter((event) => event.kind === 'entry.decided' && event.outcome === 'granted')
  const refusals = log.filter((event) => event.kind === 'entry.decided' && event.outcome === 'refused')
  const unanswered = grants.filter(({ attemptId }) => !answered.has(attemptId))
  const failed = listFailures(result)
  return [
    name,
    `Attempts: ${formatCounts(attempts.map(({ userKind }) => userKind))}; ${suspensions.length} people suspended meanwhile`,
    `Responses: ${formatCounts(attempts.map(({ response }) => response))}`,
    `Grants: ${formatCounts(grants.map(({ reason, detail }) => [reason, JSON.parse(detail).waiver].filter(Boolean).join(' with the waiver ')))}`,
    `Refusals: ${formatCounts(refusals.map(({ reason }) => String(reason)))}`,
    `Faults: ${formatCounts(faults.map((fault) => fault.name))}`,
    `Contacts: ${result.openings?.length} openings published; logged: ${formatCounts(log.flatMap(({ kind, reason }) => (kind === 'door.opened' ? String(reason) : [])))}`,
    `Log: ${log.length} events, ${grants.length} grants, ${unanswered.length} of them interrupted before the lock's result was logged`,
    `Locks: ${unlocks.length} unlocks received`,
    ...(failed.length > 0 ? ['FAILED', ...failed] : ['Passed, and the audit chain verifies.']),
  ].join('\n  ')
}
