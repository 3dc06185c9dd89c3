import { randomUUID } from 'node:crypto'
import { quote, ServiceError } from '../../core/index.ts'
import { recordEvent } from '../audit/record.ts'
import type { Actor, Database, KioskActor, Site } from '../context.ts'
import { generateSecret, hashSecret } from '../links.ts'
import { requireDoor } from '../policy/doors.ts'
import { requirePermission } from '../policy/permissions.ts'
import { computeVersion, requireVersion } from '../version.ts'
import { deleteKiosks } from './delete-kiosks.ts'
import { issuePairingCode, redeemPairingCode } from './pairing-codes.ts'
import type { Kiosk, KioskChange, Pairing, PairingResult, PairInput } from './schemas.ts'

/** Minimum interval between updates of `lastSeenAt`, so that frames do not each cause a write. */
const LAST_SEEN_INTERVAL_MS = 60_000

/** Throws unless the door is served by the controller `expectedId`, or by this database's servers if that is null. */
async function requireServedBy(
  db: Database,
  controllerId: string | null,
  expectedId: string | null,
): Promise<void> {
  if (controllerId === expectedId) return
  const controller = await db
    .selectFrom('controllers')
    .select(['name', 'url'])
    .where('id', '=', controllerId)
    .executeTakeFirst()
  const owner = controller ? `the controller ${quote(controller.name)}` : 'the server'
  const address = controller?.url ? `${controller.url}/kiosk/` : 'its kiosk page'
  throw new ServiceError('conflict', `This door is served by ${owner}. Open ${address}, and pair there.`)
}

/** Revokes the door's earlier code. */
export async function createPairing(site: Site, actor: Actor, doorId: string): Promise<Pairing> {
  requirePermission(actor, 'kiosks:pair')
  return site.write(async (trx) => {
    await requireDoor(trx, doorId)
    const { code, expiresAt } = await issuePairingCode(site, trx, 'pairing', doorId)
    await recordEvent(site, trx, { kind: 'kiosk.invited', actor, doorId, detail: { expiresAt } })
    return { code, path: `/kiosk/#${code}`, expiresAt }
  })
}

/**
 * Redeems `code`, which the controller `viaControllerId` may have forwarded. The credential is returned only here; the
 * database stores its hash.
 */
export function pairKiosk(
  site: Site,
  { code }: PairInput,
  viaControllerId: string | null = null,
): Promise<PairingResult> {
  return site.write(async (trx) => {
    const {
      id: doorId,
      name,
      controllerId,
    } = await requireDoor(trx, await redeemPairingCode(site, trx, 'pairing', code))
    await requireServedBy(trx, controllerId, viaControllerId)
    const id = randomUUID()
    const credential = generateSecret()
    const hash = hashSecret(credential)
    await trx
      .insertInto('kiosks')
      .values({ id, doorId, hash, pairedAt: site.clock(), lastSeenAt: site.clock() })
      .execute()
    await recordEvent(site, trx, {
      kind: 'kiosk.paired',
      actor: { kind: 'kiosk', id, doorId },
      doorId,
      detail: { kioskId: id },
    })
    return { credential, kioskId: id, door: { id: doorId, name } }
  })
}

/**
 * Returns the kiosk that holds `credential`, or undefined if there is none. It may write, so call it outside
 * any transaction.
 */
export async function authenticateKiosk(site: Site, credential: string): Promise<KioskActor | undefined> {
  const kiosk = await site.db
    .selectFrom('kiosks')
    .innerJoin('doors', 'doors.id', 'doorId')
    .select(['kiosks.id', 'doorId', 'lastSeenAt', 'controllerId'])
    .where('hash', '=', hashSecret(credential))
    .executeTakeFirst()
  if (!kiosk) return undefined
  const { id, doorId, lastSeenAt, controllerId } = kiosk
  await requireServedBy(site.db, controllerId, null)
  if (site.clock() - (lastSeenAt ?? 0) >= LAST_SEEN_INTERVAL_MS) {
    await site.write((trx) =>
      trx.updateTable('kiosks').set({ lastSeenAt: site.clock() }).where('id', '=', id).execute(),
    )
  }
  return { kind: 'kiosk', id, doorId }
}

export async function listKiosks({ db }: Site, doorId: string): Promise<{ items: Kiosk[] }> {
  await requireDoor(db, doorId)
  const kiosks = db
    .selectFrom('kiosks')
    .select(['id', 'name', 'cameraFailedAt', 'pairedAt', 'lastSeenAt'])
    .where('doorId', '=', doorId)
  const rows = await kiosks.orderBy('pairedAt').execute()
  return { items: rows.map((row) => ({ ...row, version: computeVersion(row.name) })) }
}

const createKioskNotFoundError = (): ServiceError =>
  new ServiceError('not-found', 'This door has no such kiosk. It may have been revoked already.')

export async function renameKiosk(
  site: Site,
  actor: Actor,
  doorId: string,
  kioskId: string,
  change: KioskChange,
): Promise<void> {
  requirePermission(actor, 'doors:write')
  return site.write(async (trx) => {
    const kiosk = await trx
      .selectFrom('kiosks')
      .select('name')
      .where('id', '=', kioskId)
      .where('doorId', '=', doorId)
      .executeTakeFirst()
    if (!kiosk) throw createKioskNotFoundError()
    requireVersion(change.version, computeVersion(kiosk.name), 'this kiosk')
    await trx.updateTable('kiosks').set({ name: change.name }).where('id', '=', kioskId).execute()
    await recordEvent(site, trx, {
      kind: 'kiosk.renamed',
      actor,
      doorId,
      detail: { kioskId, name: change.name },
    })
  })
}

/** Also ends the kiosk's open attempts. */
export async function revokeKiosk(site: Site, actor: Actor, doorId: string, kioskId: string): Promise<void> {
  requirePermission(actor, 'doors:write')
  const revokedCount = await site.write((trx) => deleteKiosks(site, trx, actor, { doorId, id: kioskId }))
  if (revokedCount === 0) throw createKioskNotFoundError()
}
