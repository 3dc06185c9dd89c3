import { spawn } from 'node:child_process'
import { chmodSync } from 'node:fs'
import { join } from 'node:path'
import { sql } from 'kysely'
import { expect, onTestFinished, test } from 'vitest'
import { openSite } from '../../../src/access-control/lifecycle/open.ts'
import { createGroup, listGroups } from '../../../src/access-control/people/groups.ts'
import { createTempDirectory } from '../../support/files.ts'
import { findFreePort } from '../../support/free-port.ts'
import { runSql, startPostgres } from '../../support/postgres.ts'
import { findProgram, shouldSkipWithout } from '../../support/shared.ts'

const program = findProgram('pgbouncer')

test.skipIf(shouldSkipWithout(program))('works through PgBouncer with transaction pooling', async () => {
  const postgres = await startPostgres({ fsync: false })
  onTestFinished(postgres.stop)
  const url = new URL(postgres.url)
  url.port = String(await findFreePort())
  const directory = createTempDirectory({
    users: `"${url.username}" "${url.password}"\n`,
    'pgbouncer.ini': `[databases]
* = host=127.0.0.1 port=${postgres.port}
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = ${url.port}
unix_socket_dir =
auth_type = scram-sha-256
auth_file = users
pool_mode = transaction
`,
  })
  chmodSync(directory, 0o755)
  // PgBouncer refuses to run as root.
  const userArguments = process.getuid?.() === 0 ? ['--user', 'postgres'] : []
  const child = spawn(program, [...userArguments, join(directory, 'pgbouncer.ini')], {
    cwd: directory,
    stdio: 'ignore',
  })
  onTestFinished(() => void child.kill('SIGKILL'))
  await expect.poll(() => runSql(url.href, 'select 1'), { timeout: 20_000 }).toHaveLength(1)

  const site = await openSite({ data: createTempDirectory({}), database: url.href })
  onTestFinished(site.close)
  await Promise.all(['A', 'B', 'C'].map((name) => createGroup(site, { kind: 'system' }, { name })))
  expect((await listGroups(site)).items.map(({ name }) => name)).toEqual(['A', 'B', 'C'])
  const { rows } = await site.write((trx) => sql`show idle_in_transaction_session_timeout`.execute(trx))
  expect(rows).toEqual([{ idle_in_transaction_session_timeout: '5s' }])
})
