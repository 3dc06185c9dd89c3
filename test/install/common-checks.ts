import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { cpSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { stripVTControlCharacters } from 'node:util'
import { afterAll, beforeAll, expect, it, onTestFinished } from 'vitest'
import { composeSideBySide, getPortraitPath } from '../support/portraits.ts'
import { noSharedData } from '../support/shared.ts'
import { env, installPackage, root, runProgram } from './install.ts'

/**
 * Installs the package from the result of `createSource` before the calling suite runs, and adds the checks that
 * apply to every kind of source. Returns the directory of the installing project.
 */
export function defineCommonChecks(createSource: (directory: string) => Promise<string>) {
  const directory = realpathSync(mkdtempSync(join(tmpdir(), 'facespace-install-')))
  const project = join(directory, 'a project é')
  const command = join(project, 'node_modules/.bin/facespace')
  let warnings: string[]

  beforeAll(async () => {
    warnings = await installPackage(await createSource(directory), project)
  })
  afterAll(() => rmSync(directory, { recursive: true, force: true }))

  it('causes no warning except those that npm prints for any package built from git', () => {
    const expected =
      /install-scripts( 1 package| +facespace@\S+ \(prepare: | Run |$)|skipping integrity check for git/
    expect(warnings.filter((line) => !expected.test(line))).toEqual([])
  })

  it('has no dependency that runs a script on install', () => {
    const { packages } = JSON.parse(readFileSync(join(project, 'package-lock.json'), 'utf8'))
    expect(Object.keys(packages).filter((path) => packages[path].hasInstallScript)).toEqual([])
  })

  it.skipIf(noSharedData)('trains and identifies on photographs', async () => {
    const people = ['001', '002', '003', '004']
    for (const person of people) cpSync(getPortraitPath(person), join(project, 'photos', person, '1.jpg'))
    await runProgram(project, command, 'train', 'photos', '-o', 'people.model')
    const probes = [...people, '005'].map((person) => getPortraitPath(person, 'smiling'))
    const { stdout } = await runProgram(project, command, 'identify', 'people.model', ...probes, '--json')
    const lines = stdout.trim().split('\n')
    expect(lines.map((line) => JSON.parse(line).faces[0].label)).toEqual([...people, null])
  })

  it.skipIf(noSharedData)("runs the README's example on real photos", async () => {
    const [, code] = /^```ts\n(import [^\n]*identifyPhoto.*?)^```$/ms.exec(
      readFileSync(join(root, 'README.md'), 'utf8'),
    )!
    const example = join(project, 'example')
    cpSync(getPortraitPath('001'), join(example, 'photos/ann/1.jpg'))
    cpSync(getPortraitPath('002'), join(example, 'photos/bo/1.jpg'))
    const party = await composeSideBySide(
      [getPortraitPath('001', 'smiling'), 500],
      [getPortraitPath('005', 'smiling'), 350],
    )
    writeFileSync(join(example, 'party.jpg'), party)
    writeFileSync(join(example, 'who.mjs'), code)
    const { stdout } = await runProgram(example, process.execPath, 'who.mjs')
    expect(stripVTControlCharacters(stdout).replaceAll(' ', '').trim()).toBe(
      /\/\/ => (.*)/.exec(code)![1].replaceAll(' ', ''),
    )
  })

  it('serves every page of the app and the assets that it links to', async () => {
    const server = spawn(command, ['serve', '--port', '0', '--json'], {
      cwd: project,
      env,
      stdio: ['ignore', 'pipe', 'ignore'],
    })
    onTestFinished(() => void server.kill('SIGKILL'))
    const { value: line } = await createInterface(server.stdout)[Symbol.asyncIterator]().next()
    const { url } = JSON.parse(line)
    async function fetchText(path: string, base = url) {
      const response = await fetch(new URL(path, base))
      expect(response.status, path).toBe(200)
      return response.text()
    }
    for (const path of [
      '/health',
      '/openapi.json',
      '/explorer/worker.js',
      '/facespace/facespace.json',
      '/facespace/libheif.js',
      '/licences.txt',
    ])
      await fetchText(path)
    for (const page of ['/', '/admin/', '/enrol/', '/kiosk/']) {
      const links = [...(await fetchText(page)).matchAll(/(?:src|href)="([^"]+)"/g)].map(([, link]) => link)
      expect(links).toContainEqual(expect.stringMatching(/\.js$/))
      for (const link of links) await fetchText(link, url + page)
    }
    server.kill('SIGTERM')
    expect(await once(server, 'exit')).toEqual([0, null])
  })

  return project
}
