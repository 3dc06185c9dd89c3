import type { Tables } from '../storage/schema.ts'
import type { Controller } from './schemas.ts'

/** A controller reports its status every 3 seconds. */
const OFFLINE_AFTER_MS = 10_000

export function getControllerStatus(row: Tables['controllers'], now: number): Controller['status'] {
  if (row.hash === null) return row.pairedAt === null ? 'unpaired' : 'revoked'
  if (now - (row.lastSeenAt ?? 0) < OFFLINE_AFTER_MS) return 'connected'
  return now < (row.snapshotExpiresAt ?? 0) ? 'offline' : 'expired'
}
