import type { AuditEvent } from './schemas.ts'

/**
 * Parses an event's `detail` column. Invalid JSON is returned as text, so that a tampered event is still
 * displayed.
 */
export function parseEventDetail(text: string): AuditEvent['detail'] {
  try {
    return { ...JSON.parse(text) }
  } catch {
    return { unreadable: text }
  }
}
