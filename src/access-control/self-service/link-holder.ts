/** What an invitation and a personal link have in common: a rate limit, a choice of PIN, and notices of changes. */
import type { Actor, Database, Site, Transaction } from '../context.ts'
import { createChangeNotice } from '../mail/messages.ts'
import { enqueueMail } from '../mail/outbox.ts'
import { findRecipients } from '../mail/recipients.ts'
import { hashPin, storePin } from '../people/pins.ts'
import { requirePerson } from '../people/queries.ts'
import type { PinInput } from '../people/schemas.ts'
import { readSettings } from '../policy/settings.ts'
import { enforceThrottles } from '../throttle.ts'

/** Throws unless the actor's link is valid in `db`. Returns the id of its person. */
export type LinkCheck = (db: Database) => Promise<string>

/** Counts one change or export. The count is per person, so a new link does not reset it. */
export function throttleLinkHolder(site: Site, personId: string): Promise<void> {
  return enforceThrottles(
    site,
    [{ key: `link-holder:${personId}`, limit: 10, forgetMs: 300_000 }],
    'Too many requests.',
  )
}

/** `change` is a sentence without its full stop. Does nothing if the person cannot be mailed. */
export async function notifyPerson(
  site: Site,
  trx: Transaction,
  personId: string,
  change: string,
): Promise<void> {
  const [recipient] = await findRecipients(trx, 'id', [personId])
  if (recipient)
    await enqueueMail(site, trx, [
      createChangeNotice(await readSettings(trx), recipient, change, site.clock()),
    ])
}

export async function setPinByLink(
  site: Site,
  actor: Actor,
  requireLink: LinkCheck,
  input: PinInput,
): Promise<void> {
  const personId = await requireLink(site.db)
  await throttleLinkHolder(site, personId)
  const pinHash = await hashPin(site, personId, input)
  await site.write(async (trx) => {
    await requireLink(trx)
    const hadPin = (await requirePerson(trx, personId)).pinHash !== null
    await storePin(site, trx, actor, personId, pinHash)
    await notifyPerson(site, trx, personId, `Your door PIN was ${hadPin ? 'changed' : 'set'}`)
  })
}
