import { spawn } from 'node:child_process'
import { randomUUID } from 'node:crypto'
import { once } from 'node:events'
import { readdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { openSite } from '../../src/access-control/lifecycle/open.ts'
import { createPerson, deletePerson } from '../../src/access-control/people/index.ts'
import { createTempDirectory } from '../support/files.ts'
import { administrator } from '../support/site.ts'

async function createFixture() {
  const [data, backups] = [createTempDirectory({}), createTempDirectory({})]
  const site = await openSite({ data })
  onTestFinished(site.close)
  return {
    data,
    backups,
    erasePerson: async () =>
      deletePerson(site, administrator, (await createPerson(site, administrator, { name: 'Ann' })).id),
    listExtraFiles: () =>
      [...readdirSync(data), ...readdirSync(backups)].filter((name) => !name.startsWith('site.')),
  }
}

/** Starts a process that holds a working copy in `directory`, as a backup or restore does. */
async function startCopy(directory, data) {
  const script = `
    import { createTemporaryDatabase } from './src/access-control/storage/temporary-databases.ts'
    globalThis.copy = await createTemporaryDatabase(...process.argv.slice(1))
    console.log('ready')
    setInterval(() => {}, 1000)`
  const child = spawn(process.execPath, ['--input-type=module', '-e', script, directory, data])
  onTestFinished(() => void child.kill('SIGKILL'))
  await once(child.stdout, 'data')
  return (signal) => child.kill(signal) && once(child, 'exit')
}

test('an erasure deletes the working copies of killed processes, but not of running ones', async () => {
  const { data, backups, erasePerson, listExtraFiles } = await createFixture()
  const killers = await Promise.all([startCopy(backups, data), startCopy(data, data)])
  const files = listExtraFiles()
  await erasePerson()
  expect(files).toHaveLength(4)
  expect(listExtraFiles()).toEqual(files)
  for (const kill of killers) await kill('SIGKILL')
  await erasePerson()
  expect(listExtraFiles()).toEqual([])
}, 30_000)

test('SIGINT deletes the working copy at once', async () => {
  const { data, backups } = await createFixture()
  const kill = await startCopy(backups, data)
  expect(await kill('SIGINT')).toEqual([null, 'SIGINT'])
  expect(readdirSync(backups)).toEqual([])
}, 30_000)

test('an erasure deletes a hidden copy left by version 0.1.0, and no other file', async () => {
  const { data, erasePerson, listExtraFiles } = await createFixture()
  const [copy, other] = [0, 1].map(() => `.facespace-${randomUUID()}.tmp`)
  writeFileSync(join(data, copy), 'SQLite format 3\0Ann')
  writeFileSync(join(data, `${copy}-journal`), 'Ann')
  writeFileSync(join(data, other), 'a file that is being written')
  await erasePerson()
  expect(listExtraFiles()).toEqual([other])
})
