import type { PersonRow } from '../people/queries.ts'
import type { Restriction } from '../storage/schema.ts'
import type { NamedGroup } from './groups.ts'
import type { RosterReport } from './schemas.ts'

export interface PlanStep {
  /** The line number, or 0 for a person who is missing from the file. */
  readonly line: number
  readonly before: PersonRow | undefined
  readonly after: PersonRow
  readonly groups: readonly NamedGroup[]
  /** Present if their groups change. */
  readonly groupIds?: string[]
  readonly changes: RosterReport['changed'][number]['changes']
  readonly lifted?: readonly Restriction[]
  /** The state that the step was planned from. It is skipped if that has changed when it is applied. */
  readonly fingerprint?: string
  /** The id of the person who holds the step's new card until then. */
  readonly previousCardholderId?: string
  /** The hash of the reference, if the step re-creates an erased person. */
  readonly erasedHash?: string
}

export interface RosterPlan extends Pick<RosterReport, 'held' | 'skipped' | 'refused'> {
  readonly steps: PlanStep[]
  readonly missing: PlanStep[]
  readonly newGroups: NamedGroup[]
}

export const hasEffect = ({ before, changes }: PlanStep): boolean => !before || changes.length > 0
