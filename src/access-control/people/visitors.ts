import { quote } from '../../core/index.ts'
import type { Actor, Database, Site } from '../context.ts'
import { requirePermission } from '../policy/permissions.ts'
import { issueCard } from './cards.ts'
import { readGroup } from './groups.ts'
import { HOUR_MS, resolvePass } from './passes.ts'
import { insertPerson } from './people.ts'
import { hashPin, storePin } from './pins.ts'
import { readPerson } from './queries.ts'
import type { Pass, Person, VisitorInput } from './schemas.ts'

/** Without `people:grant`, each group's `visitorHours` must cover the whole pass. */
async function authorizePass(
  db: Database,
  actor: Actor,
  groupIds: readonly string[],
  { startsAt, endsAt }: Pass,
): Promise<void> {
  for (const id of groupIds) {
    const { name, visitorHours } = await readGroup(db, id)
    if (endsAt - startsAt <= (visitorHours ?? 0) * HOUR_MS) continue
    const pass = visitorHours === null ? 'a pass' : `a pass of more than ${visitorHours} h`
    requirePermission(actor, 'people:grant', `issue ${pass} for ${quote(name)}`)
  }
}

/** Adds a person with a pass, a card and an optional PIN. If any of them is refused, nothing is stored. */
export async function createVisitor(
  site: Site,
  actor: Actor,
  { card, pin, ...fields }: VisitorInput,
): Promise<Person> {
  requirePermission(actor, 'people:write')
  return site.write(async (trx) => {
    const pass = await resolvePass(trx, fields.pass, site.clock())
    await authorizePass(trx, actor, fields.groupIds, pass)
    const { person, isNew } = await insertPerson(site, trx, actor, { ...fields, pass }, true)
    if (!isNew) return person
    const personId = person.id
    await issueCard(site, trx, actor, personId, card, 'replace')
    // The hash depends on the new id, so it cannot be computed before the transaction.
    if (pin !== undefined) await storePin(site, trx, actor, personId, await hashPin(site, personId, { pin }))
    return readPerson(trx, personId)
  })
}
