import type { Transaction } from 'kysely'
import type { Tables } from '../schema.ts'
import { addApiKeyTables } from './api-keys.ts'
import { addAuditIndexes } from './audit-indexes.ts'
import { addControllers } from './controllers.ts'
import { addDeviceTables } from './devices.ts'
import { addDoorState } from './door-state.ts'
import { addEmailAddresses } from './email.ts'
import { addHeadTurns } from './head-turns.ts'
import { addKioskState } from './kiosks.ts'
import { addLookAlikes } from './look-alikes.ts'
import { addMailTables } from './mail.ts'
import { addModesAndCredentials } from './modes.ts'
import { addRefusals } from './refusals.ts'
import { addRestoreReview } from './restore-review.ts'
import { addRosterTables } from './rosters.ts'
import { addSignInMethods } from './sign-in.ts'

const STEPS: readonly ((trx: Transaction<Tables>) => Promise<void>)[] = [
  addAuditIndexes,
  addDoorState,
  addDeviceTables,
  addRefusals,
  addRestoreReview,
  addRosterTables,
  addKioskState,
  addModesAndCredentials,
  addApiKeyTables,
  addMailTables,
  addSignInMethods,
  addEmailAddresses,
  addHeadTurns,
  addControllers,
  addLookAlikes,
]

export async function migrateToFormat3(trx: Transaction<Tables>): Promise<void> {
  for (const step of STEPS) await step(trx)
}
