import type { NewAuditEvent } from '../audit/record.ts'

/** A difference between the backup and the latest state, as a note for the operator and as audit events. */
export interface Difference {
  readonly note: string
  readonly events: Omit<NewAuditEvent, 'actor'>[]
}

export const CARRIED_OVER_KIND = 'site.carried-over'
export const ACCESS_RESTORED_KIND = 'site.access-restored'
