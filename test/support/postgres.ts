/**
 * Runs a private PostgreSQL instance on loopback, in a temporary directory. The drill also uses it, so it
 * must not import vitest.
 */
import { type ChildProcess, execFile, execFileSync, spawn } from 'node:child_process'
import { randomUUID } from 'node:crypto'
import { once } from 'node:events'
import { chownSync, existsSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { promisify } from 'node:util'
import { Client } from 'pg'
import { findFreePort } from './free-port.ts'

const DEBIAN_INSTALL_DIRECTORY = '/usr/lib/postgresql'
const debianBinDirectories = existsSync(DEBIAN_INSTALL_DIRECTORY)
  ? readdirSync(DEBIAN_INSTALL_DIRECTORY).map((version) => join(DEBIAN_INSTALL_DIRECTORY, version, 'bin'))
  : []

/** The directory of the PostgreSQL executables, or undefined if it is not installed. */
export const postgresBinDirectory = [...debianBinDirectories, ...(process.env.PATH ?? '').split(':')].find(
  (directory) => existsSync(join(directory, 'initdb')),
)

const getPostgresUserId = (flag: string) => Number(execFileSync('id', [flag, 'postgres']))

export const getDatabaseName = (url: string) => new URL(url).pathname.slice(1)

/** Runs SQL on a new connection. */
export async function runSql(url: string, text: string) {
  const client = new Client(url).on('error', () => {})
  await client.connect()
  return (await client.query(text).finally(() => client.end())).rows
}

/** Creates a database in the cluster at `url`, and returns its URL. It is empty, or a copy of the database at `templateUrl`. */
export async function createDatabase(url: string, templateUrl?: string) {
  const name = `site_${randomUUID().replaceAll('-', '')}`
  const template = templateUrl ? getDatabaseName(templateUrl) : 'template1'
  // Without fsync, copying the files is cheaper than logging every page.
  await runSql(url, `create database ${name} template ${template} strategy file_copy`)
  return new URL(`/${name}`, url).href
}

/** With `fsync: false`, commits survive a crash of PostgreSQL but not of the operating system. */
export async function startPostgres({
  fsync = true,
  parent = tmpdir(),
  tls,
}: { fsync?: boolean; parent?: string; tls?: { cert: Buffer; key: Buffer } } = {}) {
  if (!postgresBinDirectory) throw new Error('PostgreSQL is not installed.')
  const directory = mkdtempSync(join(parent, 'facespace-postgres-'))
  // PostgreSQL refuses to run as root.
  const user =
    process.getuid?.() === 0 ? { uid: getPostgresUserId('-u'), gid: getPostgresUserId('-g') } : undefined
  if (user) chownSync(directory, user.uid, user.gid)
  const [data, passwordFile, password] = [join(directory, 'data'), join(directory, 'password'), randomUUID()]
  writeFileSync(passwordFile, password)
  const initdbArguments = ['-D', data, '-U', 'facespace', '-A', 'scram-sha-256', `--pwfile=${passwordFile}`]
  const options = { ...user, cwd: directory }
  await promisify(execFile)(
    join(postgresBinDirectory, 'initdb'),
    [...initdbArguments, '-N', '-E', 'UTF8', '--locale=C'],
    options,
  )
  const port = await findFreePort()
  const url = `postgres://facespace:${password}@127.0.0.1:${port}/postgres`
  const serverArguments = ['-D', data, '-h', '127.0.0.1', '-p', `${port}`, '-k', '', '-c', `fsync=${fsync}`]
  if (tls) {
    for (const [name, pem] of Object.entries({ 'server.crt': tls.cert, 'server.key': tls.key })) {
      writeFileSync(join(data, name), pem, { mode: 0o600 })
      if (user) chownSync(join(data, name), user.uid, user.gid)
    }
    serverArguments.push('-c', 'ssl=on')
  }
  let child: ChildProcess | undefined
  const isRunning = () => child?.exitCode === null && child.signalCode === null

  /** Simulates a crash: there is no checkpoint, so the next start recovers from the write-ahead log. */
  async function kill() {
    if (!isRunning()) return
    child!.kill('SIGQUIT')
    await once(child!, 'exit')
  }
  const killOnExit = () => void child?.kill('SIGQUIT')
  process.on('exit', killOnExit)

  /** Kills the server if it is running, starts it on the same port, and waits until it accepts queries. */
  async function restart() {
    await kill()
    child = spawn(join(postgresBinDirectory!, 'postgres'), serverArguments, { ...options, stdio: 'ignore' })
    while (!(await runSql(url, 'select 1').catch(() => undefined))) {
      if (!isRunning()) throw new Error('PostgreSQL did not start.')
      await sleep(50)
    }
  }

  async function stop() {
    await kill()
    process.off('exit', killOnExit)
    rmSync(directory, { recursive: true, force: true })
  }

  await restart()
  return { url, port, kill, restart, stop, newDatabase: () => createDatabase(url) }
}

export type Postgres = Awaited<ReturnType<typeof startPostgres>>
