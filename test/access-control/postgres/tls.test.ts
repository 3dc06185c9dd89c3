import { execFileSync } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { sql } from 'kysely'
import { expect, onTestFinished, test, vi } from 'vitest'
import { openSite } from '../../../src/access-control/lifecycle/open.ts'
import { createTempDirectory } from '../../support/files.ts'
import { startPostgres } from '../../support/postgres.ts'

// The database is on loopback, but is treated as a remote host.
vi.mock('../../../src/platform/node/loopback.ts', () => ({ isLoopback: () => false }))

async function openTestSite(options) {
  const site = await openSite(options)
  onTestFinished(site.close)
  return site
}

function createCertificate(names) {
  const cwd = createTempDirectory({})
  const command = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 -subj /CN=db -keyout key -out cert -addext subjectAltName=${names}`
  execFileSync('openssl', command.split(' '), { cwd, stdio: 'ignore' })
  return {
    file: join(cwd, 'cert'),
    cert: readFileSync(join(cwd, 'cert')),
    key: readFileSync(join(cwd, 'key')),
  }
}

test.each([
  { names: 'IP:127.0.0.1', right: '127.0.0.1', wrong: 'localhost' },
  { names: 'DNS:localhost', right: 'localhost', wrong: '127.0.0.1' },
])(
  'accepts a certificate for $names only with a matching host name and CA',
  async ({ names, right, wrong }) => {
    const tls = createCertificate(names)
    const postgres = await startPostgres({ fsync: false, tls })
    onTestFinished(postgres.stop)
    const data = createTempDirectory({})
    const connect = (host, query) =>
      openTestSite({ data, database: `${postgres.url.replace('127.0.0.1', host)}?${query}` })
    const isEncrypted = async (db) =>
      (await sql`select ssl from pg_stat_ssl where pid = pg_backend_pid()`.execute(db)).rows[0].ssl
    for (const mode of ['', 'sslmode=verify-full&']) {
      const site = await connect(right, `${mode}sslrootcert=${tls.file}`)
      expect([await isEncrypted(site.db), await site.write(isEncrypted)]).toEqual([true, true])
      await expect(connect(wrong, `${mode}sslrootcert=${tls.file}`)).rejects.toThrow(/certificate/)
      await expect(connect(right, `${mode}sslrootcert=${createCertificate(names).file}`)).rejects.toThrow(
        /certificate/,
      )
    }
    for (const query of ['', 'sslmode=verify-full'])
      await expect(connect(right, query)).rejects.toThrow(/sslrootcert/)
    expect(await isEncrypted((await connect(right, 'sslmode=disable')).db)).toBe(false)
  },
)
