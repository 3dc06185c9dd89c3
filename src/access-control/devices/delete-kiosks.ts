import { abandonAttempts } from '../attempts/abandon.ts'
import { recordEvent } from '../audit/record.ts'
import type { Actor, Site, Transaction } from '../context.ts'

/** Revokes the kiosks that match `filter`, and logs their open attempts as abandoned. Returns the number revoked. */
export async function deleteKiosks(
  site: Site,
  trx: Transaction,
  actor: Actor,
  filter: { doorId: string; id?: string },
): Promise<number> {
  const kiosks = await trx
    .selectFrom('kiosks')
    .select(['id', 'doorId', 'name'])
    .where((eb) => eb.and(filter))
    .execute()
  for (const { id, doorId, name } of kiosks) {
    await abandonAttempts(site, trx, (eb) => eb('kioskId', '=', id))
    await trx.deleteFrom('kiosks').where('id', '=', id).execute()
    await recordEvent(site, trx, { kind: 'kiosk.revoked', actor, doorId, detail: { kioskId: id, name } })
  }
  return kiosks.length
}
