import { execFile } from 'node:child_process'
import { copyFileSync, mkdtempSync, readdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { afterAll, beforeAll, beforeEach, expect, it } from 'vitest'
import { loadModel, packModel, syntheticFaces, writePng } from '../../src/index.ts'
import { CLI_PATH, runCli } from './run-cli.ts'

const cwd = mkdtempSync(join(tmpdir(), 'facespace-enroll-'))
const resolvePath = (path) => join(cwd, path)
const runCommand = (commandLine) => runCli(cwd, commandLine)
const spawnCommand = (commandLine) =>
  promisify(execFile)(process.execPath, [CLI_PATH, ...commandLine.split(' ')], { cwd })
const runToJson = async (commandLine) => JSON.parse((await runCommand(`${commandLine} --json`)).stdout)
const identifyFirstFace = async (file, options = '') =>
  (await runToJson(`identify model ${file}${options}`)).faces[0]

beforeAll(async () => {
  // Larger than the default face size, so that a second resize would change the pixels.
  const faces = syntheticFaces({ people: 7, pictures: 3, seed: 1, width: 250, height: 300 })
  await Promise.all(
    faces.map(({ picture }, i) =>
      writePng(resolvePath(`${i < 18 ? `faces/p${Math.floor(i / 3)}` : 'new'}/${i % 3}.png`), picture),
    ),
  )
  await writePng(resolvePath('blank.png'), { width: 9, height: 9, channels: 1, data: new Uint8Array(81) })
  await runCommand('train faces --cropped -o trained')
})
beforeEach(() => copyFileSync(resolvePath('trained'), resolvePath('model')))
afterAll(() => rmSync(cwd, { recursive: true }))

it('recognizes a newly enrolled person, and restores the original model when they are forgotten', async () => {
  expect(await runToJson('enroll model cy new')).toMatchObject({ people: 7, enrolled: 3, new: true })
  expect(await identifyFirstFace('new/0.png')).toMatchObject({ verdict: 'known', label: 'cy' })
  expect((await runCommand('forget model cy')).stderr).toBe('')
  const [now, before] = await Promise.all(
    ['model', 'trained'].map(async (name) => packModel(await loadModel(resolvePath(name)))),
  )
  expect(Buffer.compare(now, before)).toBe(0)
})

it('advises retraining after forgetting a person from the training set', async () => {
  const { stdout, stderr } = await runCommand('forget model p1 --json')
  expect(JSON.parse(stdout)).toMatchObject({ people: 5, removed: 3, learnedFrom: true })
  expect(stderr).toContain('Retraining')
})

it('gives train, enroll and identify the same pixels', async () => {
  await runCommand('enroll model cy new/0.png')
  for (const file of ['faces/p0/0.png', 'new/0.png'])
    expect((await identifyFirstFace(file, ' --match nearest')).distance).toBeLessThan(1e-9)
})

it('enrolls nothing when one image is not a face', async () => {
  expect(await identifyFirstFace('blank.png')).toMatchObject({
    verdict: 'not-a-face',
    label: null,
    reason: expect.stringContaining('face space'),
  })
  expect(await runCommand('enroll model cy new blank.png')).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('blank.png'),
  })
  expect(readFileSync(resolvePath('model')).equals(readFileSync(resolvePath('trained')))).toBe(true)
  expect(readdirSync(cwd)).not.toContain('model.lock')
})

it('keeps every concurrent change, also through a symbolic link', async () => {
  symlinkSync('model', resolvePath('link'))
  await Promise.all(
    [
      'enroll model a new',
      'enroll link b new',
      'enroll model c new',
      'forget link p0',
      'forget model p1',
    ].map(spawnCommand),
  )
  expect((await loadModel(resolvePath('model'))).gallery.people.toSorted()).toEqual([
    'a',
    'b',
    'c',
    'p2',
    'p3',
    'p4',
    'p5',
  ])
})
