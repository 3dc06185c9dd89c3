/** Vitest global setup: starts the PostgreSQL instance that all tests of the `postgres` project share. */
import { mkdtempDisposable, readFile } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import type { TestProject } from 'vitest/node'
import { openSite } from '../../src/access-control/lifecycle/open.ts'
import { createDatabase, postgresBinDirectory, startPostgres } from './postgres.ts'
import { shouldSkipWithout } from './shared.ts'

declare module 'vitest' {
  interface ProvidedContext {
    /** URL of the instance's maintenance database. */
    postgres?: string
    /** A new site's database and the contents of its key file. Copying it is faster than running the migrations. */
    postgresTemplate?: { url: string; key: string }
  }
}

async function createTemplateSite(clusterUrl: string) {
  await using directory = await mkdtempDisposable(join(tmpdir(), 'facespace-template-'))
  const url = await createDatabase(clusterUrl)
  await (await openSite({ data: directory.path, database: url })).close()
  return { url, key: await readFile(join(directory.path, 'site.key'), 'utf8') }
}

export async function setup(project: TestProject) {
  if (shouldSkipWithout(postgresBinDirectory)) return undefined
  const postgres = await startPostgres({ fsync: false })
  project.provide('postgres', postgres.url)
  project.provide('postgresTemplate', await createTemplateSite(postgres.url))
  return postgres.stop
}
