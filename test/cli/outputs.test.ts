import { spawn, spawnSync } from 'node:child_process'
import { once } from 'node:events'
import {
  chmodSync,
  cpSync,
  existsSync,
  mkdtempSync,
  openSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { unzipSync } from 'fflate'
import sharp from 'sharp'
import { afterAll, beforeAll, describe, expect, it, vi } from 'vitest'
import { parseNpy } from '../../src/datasets/binary/npy.ts'
import {
  forget,
  loadModel,
  readPicture,
  saveModel,
  syntheticFaces,
  trainOnPhotos,
  updateModel,
  writePng,
} from '../../src/index.ts'
import { CLI_PATH, runCli } from './run-cli.ts'

const cwd = mkdtempSync(join(tmpdir(), 'facespace-outputs-'))
const resolvePath = (path) => join(cwd, path)
const readTestFile = (path) => readFileSync(resolvePath(path))
const getMode = (path) => statSync(resolvePath(path)).mode & 0o777
const runCommand = (commandLine) => runCli(cwd, commandLine)
const TRAIN = 'train faces --cropped --method eigenfaces'

beforeAll(async () => {
  const faces = syntheticFaces({ people: 7, pictures: 4, seed: 2, width: 24, height: 28 })
  for (const [i, { picture }] of faces.entries())
    await writePng(resolvePath(`${i < 24 ? `faces/p${Math.floor(i / 4)}` : 'new'}/${i % 4}.png`), picture)
  for (const name of ['a.jpg', 'b.jpg']) await sharp(resolvePath('new/0.png')).toFile(resolvePath(name))
  writeFileSync(
    resolvePath('t.csv'),
    'name,x,y,kind\na;=1+1,-3,-1,-1\n =2,-3,1,-1\nCy,3,-1,b\nDi,3,1,b\nEd,2,0,b\n',
  )
  writeFileSync(resolvePath('other.csv'), 'x,y\n1,2\n')
  writeFileSync(resolvePath('index.html'), '<!doctype html>\n<title>Home</title>')
  writeFileSync(resolvePath('logo.svg'), '<svg xmlns="http://www.w3.org/2000/svg"/>')
  cpSync(resolvePath('new/0.png'), resolvePath('own/mean.png'))
  await runCommand(`${TRAIN} -o x.model`)
})
afterAll(() => rmSync(cwd, { recursive: true }))

it.each([
  ['detect --out a.jpg b.jpg', 'a.jpg'],
  [`${TRAIN} -o a.jpg`, 'a.jpg'],
  ['album new --out x.model', 'x.model'],
  ['album new --out index.html', 'index.html'],
  ['evaluate faces --cropped --report x.model', 'x.model'],
  ['reconstruct x.model new/0.png -o new/1.png', 'new/1.png'],
  ['inspect x.model --out own', 'own/mean.png'],
  ['inspect x.model --export t.csv', 't.csv'],
  ['pca t.csv --scores other.csv', 'other.csv'],
  ['pca t.csv --scree logo.svg', 'logo.svg'],
])('"%s" does not replace %s', async (commandLine, path) => {
  const before = readTestFile(path)
  const { status, stderr } = await runCommand(commandLine)
  expect(stderr).toContain(`"${path}" exists and is not`)
  expect(status).not.toBe(0)
  expect(readTestFile(path).equals(before)).toBe(true)
})

it('protects other files from the library too', async () => {
  await expect(saveModel(resolvePath('a.jpg'), await loadModel(resolvePath('x.model')))).rejects.toThrow(
    /not a face model/,
  )
  await expect(writePng(resolvePath('x.model'), await readPicture(resolvePath('a.jpg')))).rejects.toThrow(
    /not a PNG/,
  )
})

it.each([
  [`${TRAIN} -o again.model`, 'again.model'],
  ['detect a.jpg --out marked.jpg', 'marked.jpg'],
  ['album a.jpg --out album.html', 'album.html'],
  ['evaluate faces --cropped --method eigenfaces --first 3 --report report.html', 'report.html'],
  ['reconstruct x.model new/0.png -o strip.png', 'strip.png'],
  ['inspect x.model --out drawn', 'drawn/mean.png'],
  ['inspect x.model --export x.npz', 'x.npz'],
])('"%s" writes %s for its owner only, and replaces it', async (commandLine, path) => {
  expect((await runCommand(commandLine)).status).toBe(0)
  expect(getMode(path)).toBe(0o600)
  chmodSync(resolvePath(path), 0o644)
  expect((await runCommand(commandLine)).status).toBe(0)
  expect(getMode(path)).toBe(0o600)
})

it('keeps the mode of a model that was shared with its group, and replaces an empty file', async () => {
  writeFileSync(resolvePath('shared.model'), '')
  chmodSync(resolvePath('shared.model'), 0o640)
  expect((await runCommand(`${TRAIN} -o shared.model`)).status).toBe(0)
  expect(getMode('shared.model')).toBe(0o640)
})

it('escapes every formula in scores, and replaces its own scores and charts', async () => {
  for (const command of ['pca', 'lda'])
    expect(
      (await runCommand(`${command} t.csv --label-column kind --scores s.csv --scree s.svg`)).status,
    ).toBe(0)
  expect(String(readTestFile('s.csv'))).toMatch(/\n"a;'=1\+1",-1,.*\n"'=2",-1,/)
})

it('does not drop enrolled people when retraining, unless asked to', async () => {
  await runCommand('train faces --cropped -o grown.model')
  await runCommand('enroll grown.model cy new')
  expect(await runCommand(`${TRAIN} -o grown.model`)).toMatchObject({
    status: 2,
    stderr: expect.stringMatching(/would lose "cy".*--replace/),
  })
  expect((await loadModel(resolvePath('grown.model'))).gallery.people).toContain('cy')
  expect(await runCommand(`${TRAIN} -o grown.model --replace`)).toMatchObject({
    status: 0,
    stderr: expect.stringContaining('also knew "cy"'),
  })
})

it.each(['identify x.model', 'detect', 'album', 'enroll mixed.model p0'])(
  '%s names the unsupported images of a directory',
  async (command) => {
    cpSync(resolvePath('x.model'), resolvePath('mixed.model'))
    cpSync(resolvePath('faces/p0/0.png'), resolvePath('mixed/z.png'))
    for (const name of ['1.xmp', '2.xmp', '3.xmp', '4.xmp', '5.xmp', '6.xmp', 'y.jxl'])
      writeFileSync(resolvePath(`mixed/${name}`), 'x')
    expect((await runCommand(`${command} mixed`)).stderr).toMatch(/Passed over 7 files.*y\.jxl/)
  },
)

it('exports arrays that reconstruct the training images', async () => {
  await runCommand(`${TRAIN} --distance mahalanobis -o whitened.model`)
  await runCommand('inspect whitened.model --export whitened.npz')
  const archive = unzipSync(readTestFile('whitened.npz'))
  const [mean, eigenfaces, weights] = ['mean', 'eigenfaces', 'weights'].map((name) =>
    parseNpy(archive[`${name}.npy`].slice(), name),
  )
  expect([weights.rows, weights.cols, eigenfaces.rows, eigenfaces.cols]).toEqual([24, 23, 23, 24 * 28])
  const rebuilt = Array.from(mean.data, (level, j) =>
    Math.round(
      weights.data
        .subarray(0, 23)
        .reduce((sum, weight, k) => sum + weight * eigenfaces.data[k * 24 * 28 + j], level),
    ),
  )
  expect(Uint8Array.from(rebuilt)).toEqual((await readPicture(resolvePath('faces/p0/0.png'))).data)
  expect(Buffer.from(archive['labels.npy']).toString('latin1')).toMatch(/'<U2'.*\(24,\).*\np\0\0\0/)
})

describe('a training set that is too large', () => {
  const photos = Array.from({ length: 1100 }, () => ({ label: 'ann', photo: 'absent.png' }))
  const trainAtSize = (side) =>
    trainOnPhotos(photos, { cropped: true, method: 'eigenfaces', size: { width: side, height: side } })

  it('is refused before any image is read', () =>
    expect(trainAtSize(1000)).rejects.toThrow(/1100 faces of 1000×1000 are more than the limit/))

  it('is refused if it exceeds the memory limit', async () => {
    using _ = vi.spyOn(process, 'constrainedMemory').mockReturnValue(2 ** 30)
    await expect(trainAtSize(800)).rejects.toThrow(/1024 MiB of memory/)
  })
})

it('saves nothing if the lock was lost and another process changed the model', async () => {
  const path = resolvePath('locked.model')
  cpSync(resolvePath('x.model'), path)
  const update = updateModel(path, async (model) => {
    rmSync(`${path}.lock`, { recursive: true })
    await saveModel(path, forget(model, 'p0'))
    return forget(model, 'p1')
  })
  await expect(update).rejects.toThrow(/Another process changed/)
  expect((await loadModel(path)).gallery.people).toEqual(['p1', 'p2', 'p3', 'p4', 'p5'])
})

describe('in a process', () => {
  it.each([
    ['album a.jpg --out piped.html', 'piped.html'],
    [
      'evaluate faces --cropped --method eigenfaces --first 3 --report piped-report.html',
      'piped-report.html',
    ],
    ['detect new --out piped', 'piped/3.png.faces.jpg'],
  ])('"%s" writes its file although the reader closed the pipe', async (commandLine, path) => {
    const child = spawn(process.execPath, [CLI_PATH, ...commandLine.split(' ')], { cwd })
    child.stdout.destroy()
    child.stderr.destroy()
    expect(await once(child, 'exit')).toEqual([0, null])
    expect(existsSync(resolvePath(path))).toBe(true)
  })

  it.runIf(process.platform === 'linux')('a full standard output is one error', () => {
    const stdio = ['ignore', openSync('/dev/full', 'w'), 'pipe']
    expect(
      spawnSync(process.execPath, [CLI_PATH, 'inspect', 'x.model'], { cwd, stdio, encoding: 'utf8' }),
    ).toMatchObject({
      status: 1,
      stderr: 'error: Cannot write to standard output (the disk is full).\n',
    })
  })

  it.each([
    ['SIGTERM', 0],
    ['SIGKILL', 1],
  ])('a write that %s interrupts leaves no temporary file for long', async (signal, fileCount) => {
    const script = `
      import { writeAtomic } from '${new URL('../../src/platform/node/atomic-write.ts', import.meta.url)}'
      await writeAtomic('${signal}/file', (async function* () {
        process.kill(process.pid, '${signal}')
        yield await new Promise((resolve) => setTimeout(resolve, 10_000))
      })())`
    expect(spawnSync(process.execPath, ['--input-type=module', '-e', script], { cwd }).signal).toBe(signal)
    expect(readdirSync(resolvePath(signal))).toHaveLength(fileCount)
    await saveModel(resolvePath(`${signal}/model`), await loadModel(resolvePath('x.model')))
    expect(readdirSync(resolvePath(signal))).toEqual(['model'])
  })
})

describe('evaluate', () => {
  const evaluateMethods = async (options) =>
    (await runCommand(`evaluate faces --cropped --first 3 --json ${options}`)).parseJsonLines()[0].methods

  it('compares a list of component counts', async () => {
    expect(await evaluateMethods('--method eigenfaces --components 2,5')).toMatchObject([
      { name: 'eigenfaces, components 2', model: { components: 2 } },
      { name: 'eigenfaces, components 5', model: { components: 5 } },
    ])
  })

  it('applies the variance cut of a comparison to Eigenfaces only', async () => {
    expect(await evaluateMethods('--method eigenfaces,fisherfaces --variance 0.9')).toMatchObject([
      { settings: { variance: 0.9 } },
      { settings: { variance: null } },
    ])
    expect(await evaluateMethods('--method fisherfaces --variance 0.9')).toMatchObject([
      { settings: { variance: 0.9 } },
    ])
  })
})
