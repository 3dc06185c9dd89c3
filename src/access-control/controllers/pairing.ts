import { ServiceError } from '../../core/index.ts'
import { clearAlarms } from '../alarms/alarms.ts'
import { recordEvent } from '../audit/record.ts'
import type { Actor, ControllerActor, Site } from '../context.ts'
import { issuePairingCode, redeemPairingCode } from '../devices/pairing-codes.ts'
import { generateSecret, hashSecret } from '../links.ts'
import { requirePermission } from '../policy/permissions.ts'
import { resetDoorState } from './alarms.ts'
import { requireController } from './controllers.ts'
import { getEncryptionKey, getPublicKey } from './envelope.ts'
import type { ControllerCredentials, ControllerPairInput } from './protocol.ts'
import type { ControllerPairing } from './schemas.ts'

export async function createControllerPairing(
  site: Site,
  actor: Actor,
  id: string,
): Promise<ControllerPairing> {
  requirePermission(actor, 'controllers:write')
  return site.write(async (trx) => {
    const { name } = await requireController(trx, id)
    const pairing = await issuePairingCode(site, trx, 'controller-pairing', id)
    const detail = { controllerId: id, name, expiresAt: pairing.expiresAt }
    await recordEvent(site, trx, { kind: 'controller.invited', actor, detail })
    return pairing
  })
}

/** Redeems `code`, and replaces the controller's earlier credential. The database stores only the new one's hash. */
export async function pairController(site: Site, input: ControllerPairInput): Promise<ControllerCredentials> {
  const publicKey = getPublicKey(site.keys)
  if (input.publicKey !== undefined && input.publicKey !== publicKey)
    throw new ServiceError(
      'conflict',
      "This controller's data directory belongs to another site. Give an empty one with --data.",
    )
  return site.write(async (trx) => {
    const { id, name } = await requireController(
      trx,
      await redeemPairingCode(site, trx, 'controller-pairing', input.code),
    )
    // Another machine knows nothing of its predecessor's alarms, and would never clear them.
    if (input.publicKey === undefined) {
      await clearAlarms(site, trx, id)
      for (const door of await trx.selectFrom('doors').select('id').where('controllerId', '=', id).execute())
        await resetDoorState(site, trx, door.id)
    }
    const credential = generateSecret()
    const hash = hashSecret(credential)
    await trx
      .updateTable('controllers')
      .set({ hash, pairedAt: site.clock(), lastSeenAt: site.clock() })
      .where('id', '=', id)
      .execute()
    await recordEvent(site, trx, {
      kind: 'controller.paired',
      actor: { kind: 'controller', id },
      detail: { controllerId: id, name },
    })
    return { credential, encryptionKey: getEncryptionKey(site.keys, hash), publicKey }
  })
}

export async function authenticateController(
  site: Site,
  credential: string,
): Promise<ControllerActor | undefined> {
  const row = await site.db
    .selectFrom('controllers')
    .select('id')
    .where('hash', '=', hashSecret(credential))
    .executeTakeFirst()
  return row && { kind: 'controller', id: row.id }
}
