import { spawn, spawnSync } from 'node:child_process'
import { once } from 'node:events'
import { expect, it } from 'vitest'
import { createTempDirectory } from '../support/files.ts'
import { CLI_PATH } from './run-cli.ts'

const TABLE = { 't.csv': 'x,y\n1,2\n2,1\n4,5\n' }

/** Writes each imported package's name to standard error. */
const LOG_PACKAGES = `data:text/javascript,${encodeURIComponent(`
  import { registerHooks } from 'node:module'
  registerHooks({
    load(url, context, next) {
      const name = /.*node_modules\\/((?:@[^/]+\\/)?[^/]+)/.exec(url)?.[1]
      if (name) console.error(name)
      return next(url, context)
    },
  })`)}`

const spawnCli = (commandLine, nodeArgs = []) =>
  spawnSync(process.execPath, [...nodeArgs, CLI_PATH, ...commandLine.split(' ')], {
    cwd: createTempDirectory(TABLE),
    encoding: 'utf8',
  })

it.each([
  ['pca t.csv', 0, /PC1/, /^$/],
  ['pca absent.csv', 1, /^$/, /^error: .*absent/],
  ['pca t.csv --variance 90', 2, /^$/, /^error: /],
])('"%s" exits with the code %d', (commandLine, status, stdout, stderr) => {
  expect(spawnCli(commandLine)).toMatchObject({
    status,
    stdout: expect.stringMatching(stdout),
    stderr: expect.stringMatching(stderr),
  })
})

it('loads only the packages that a command needs', () => {
  const listPackages = (commandLine) => [
    ...new Set(spawnCli(commandLine, ['--import', LOG_PACKAGES]).stderr.trim().split('\n')),
  ]
  expect(listPackages('--help')).toEqual(['commander'])
  const tablePackages = listPackages('pca t.csv')
  expect(tablePackages).toContain('papaparse')
  expect(tablePackages.join()).not.toMatch(/sharp|onnx|tinypool|fastify|kysely/)
})

it('exits quietly when the reader closes standard output', async () => {
  const child = spawn(process.execPath, [CLI_PATH, 'pca', 't.csv'], { cwd: createTempDirectory(TABLE) })
  child.stdout.destroy()
  const [errors, [status]] = await Promise.all([child.stderr.toArray(), once(child, 'exit')])
  expect([status, errors.join('')]).toEqual([0, ''])
})
