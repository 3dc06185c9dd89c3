import { hashArgon2, verifyArgon2 } from '../accounts/argon2.ts'
import { parseInput } from '../accounts/schemas.ts'
import { recordEvent } from '../audit/record.ts'
import type { Actor, Database, Site, Transaction } from '../context.ts'
import { requirePermission } from '../policy/permissions.ts'
import { readPerson, requirePerson } from './queries.ts'
import { type Person, type PinInput, pinInputSchema } from './schemas.ts'

/**
 * Low enough for door latency. No cost can protect so few digits, so the site's key is applied as a pepper.
 */
const ARGON2_COST = { memory: 8192, passes: 2, parallelism: 1 }

const applyPepper = (site: Site, id: string, pin: string): string =>
  site.keys.computeMac('pin', `${id}:${pin}`)

/** Takes the same time for an unknown person, a person without a PIN, and a wrong PIN. */
export async function verifyPin(
  site: Site,
  db: Database,
  personId: string | undefined,
  pin: string,
): Promise<boolean> {
  const id = personId ?? ''
  const row = await db.selectFrom('people').select('pinHash').where('id', '=', id).executeTakeFirst()
  return verifyArgon2(row?.pinHash, applyPepper(site, id, pin), ARGON2_COST)
}

/** Validates and hashes a new PIN of the person `id`. It is slow, so call it outside a transaction. */
export function hashPin(site: Site, id: string, input: PinInput): Promise<string> {
  return hashArgon2(applyPepper(site, id, parseInput(pinInputSchema, input).pin), ARGON2_COST)
}

/** The caller must have authorized `actor`. */
export async function storePin(
  site: Site,
  trx: Transaction,
  actor: Actor,
  id: string,
  pinHash: string,
): Promise<void> {
  await requirePerson(trx, id)
  await trx.updateTable('people').set({ pinHash }).where('id', '=', id).execute()
  await recordEvent(site, trx, { kind: 'pin.set', actor, personId: id })
}

export async function setPin(site: Site, actor: Actor, id: string, input: PinInput): Promise<Person> {
  requirePermission(actor, 'people:write')
  const pinHash = await hashPin(site, id, input)
  return site.write(async (trx) => {
    await storePin(site, trx, actor, id, pinHash)
    return readPerson(trx, id)
  })
}

export async function removePin(site: Site, actor: Actor, id: string): Promise<Person> {
  requirePermission(actor, 'people:write')
  return site.write(async (trx) => {
    if ((await requirePerson(trx, id)).pinHash !== null) {
      await trx.updateTable('people').set({ pinHash: null }).where('id', '=', id).execute()
      await recordEvent(site, trx, { kind: 'pin.removed', actor, personId: id })
    }
    return readPerson(trx, id)
  })
}
