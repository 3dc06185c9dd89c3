import { sql } from 'kysely'
import { expect, test } from 'vitest'
import { createPerson, deletePerson } from '../../../src/access-control/people/index.ts'
import { administrator, createTestSite } from '../../support/site.ts'

test("an erasure vacuums the tables that hold a person's names, notes, cards and templates", async () => {
  const site = await createTestSite()
  await deletePerson(site, administrator, (await createPerson(site, administrator, { name: 'Ann' })).id)
  const { rows } = await sql`select relname from pg_stat_user_tables where vacuum_count > 0`.execute(site.db)
  expect(rows.map(({ relname }) => relname)).toEqual(
    expect.arrayContaining([
      'people',
      'templates',
      'mailOutbox',
      'exemptions',
      'additionalCards',
      'rosterBatches',
    ]),
  )
})
