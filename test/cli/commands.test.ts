import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { afterAll, beforeAll, describe, expect, it } from 'vitest'
import { readPicture, syntheticFaces } from '../../src/index.ts'
import { createMatFile } from '../support/files.ts'
import { getSharedDataPath, noSharedData } from '../support/shared.ts'
import { runCli } from './run-cli.ts'

const cwd = mkdtempSync(join(tmpdir(), 'facespace-cli-'))
const readTestFile = (path) => readFileSync(join(cwd, path))

function writeTestFile(path, content) {
  mkdirSync(dirname(join(cwd, path)), { recursive: true })
  writeFileSync(join(cwd, path), content)
}

const runCommand = (...args) => runCli(cwd, ...args)

const people = ['ann', 'bo', '李 é']
let trained

beforeAll(async () => {
  syntheticFaces({ people: 3, pictures: 4, seed: 3, width: 24, height: 28 }).forEach(({ picture }, i) => {
    const pgm = Buffer.concat([Buffer.from('P5 24 28 255\n'), picture.data])
    writeTestFile(`faces/${people[Math.floor(i / 4)]}/${(i % 4) + 1}.pgm`, pgm)
  })
  writeTestFile('faces/README', 'Drawn faces.')
  writeTestFile('broken/ann/1.pgm', 'P5 24 28 255\nshort')
  writeTestFile('missing.csv', 'faces/ann/1.pgm;ann\nfaces/ann/9.pgm;ann\n')
  mkdirSync(join(cwd, 'empty'))
  trained = await runCommand('train faces --cropped --method eigenfaces --components 8 -o model --json')
  writeTestFile('cut', readTestFile('model').subarray(0, 999))
})
afterAll(() => rmSync(cwd, { recursive: true }))

it('trains, with only JSON on standard output, and counts the skipped files', async () => {
  expect(trained.parseJsonLines()).toMatchObject([
    { method: 'eigenfaces', pictures: 12, people: 3, components: 8 },
  ])
  expect(trained.stderr).toMatch(/Passed over 1 file/)
  expect(trained.status).toBe(0)
})

it('identifies images and directories, and continues after unreadable files', async () => {
  const { status, parseJsonLines } = await runCommand(
    'identify model broken/ann/1.pgm absent.png faces/bo --json',
  )
  const face = { verdict: 'known', label: 'bo', box: { x: 0, y: 0, width: 24, height: 28 } }
  expect(parseJsonLines()).toMatchObject([
    { file: 'broken/ann/1.pgm', error: expect.any(String) },
    { file: 'absent.png', error: expect.stringContaining('absent.png') },
    ...[1, 2, 3, 4].map((n) => ({ file: join('faces', 'bo', `${n}.pgm`), faces: [face] })),
  ])
  expect(status).toBe(1)
})

it('prints labels as typed, but never a control character', async () => {
  expect((await runCommand('identify model', 'faces/李 é/1.pgm')).stdout).toMatch(
    /: known, 李 é\. The nearest is 李 é, at 0/,
  )
  writeTestFile('odd.csv', 'faces/ann/1.pgm;a\u001b[2J\u009b\nfaces/bo/1.pgm;bo\n')
  await runCommand('train odd.csv --cropped -o odd')
  expect((await runCommand('inspect odd')).stdout).toContain('a\\u001b[2J\\u009b')
  expect((await runCommand('inspect odd --json')).parseJsonLines()[0].labels).toContain('a\u001b[2J\u009b')
})

it('accepts the rate as a fraction or a percentage, and the options of the pixel methods', async () => {
  const commandLine =
    'train faces --cropped -o other --method eigenfaces --drop 2 --lighting equalise --distance cosine --json --false-accept'
  const [summary] = (await runCommand(commandLine, '5%')).parseJsonLines()
  expect(summary).toMatchObject({
    falseAccept: 0.05,
    components: 9,
    lighting: 'equalise',
    distance: 'cosine',
  })
  expect((await runCommand(commandLine, '0.05')).parseJsonLines()).toEqual([summary])
})

it('warns of a conservative threshold with few people, and explains closed-set training', async () => {
  expect((await runCommand('train faces --cropped -o other')).stdout).toMatch(
    /1% of strangers.*Cautious.*--false-accept 1/s,
  )
  const closed = (await runCommand('train faces --cropped -o other --false-accept 1')).stdout
  expect(closed).toMatch(/Threshold +none/)
  expect(closed).not.toContain('Cautious')
})

it('draws Fisherfaces, and notes when eigenfaces are only illustrative', async () => {
  await runCommand('train faces --cropped --method fisherfaces -o fisher')
  expect((await runCommand('inspect fisher --out fisher-pictures')).stdout).not.toContain('looking at')
  expect(await readPicture(readTestFile('fisher-pictures/fisherfaces.png'))).toMatchObject({
    width: 196,
    height: 112,
  })
  await runCommand('train faces --cropped -o edges')
  expect((await runCommand('inspect edges --out edge-pictures')).stdout).toContain('only for looking at')
  expect((await runCommand('reconstruct edges faces/bo/1.pgm')).stdout).toContain('only for looking at')
})

it('evaluates on later images or on another data set', async () => {
  expect((await runCommand('evaluate faces --cropped --first 3 --json')).parseJsonLines()).toMatchObject([
    { total: 3 },
  ])
  expect((await runCommand('evaluate faces --cropped --test faces --json')).parseJsonLines()).toMatchObject([
    { correct: 12 },
  ])
})

it('draws the mean face, the eigenfaces and the variance curve', async () => {
  expect((await runCommand('inspect model --out new/folder --json')).parseJsonLines()).toMatchObject(
    trained.parseJsonLines(),
  )
  expect(await readPicture(readTestFile('new/folder/mean.png'))).toMatchObject({ width: 24, height: 28 })
  expect(await readPicture(readTestFile('new/folder/eigenfaces.png'))).toMatchObject({
    width: 796,
    height: 112,
  })
  expect(String(readTestFile('new/folder/variance.svg'))).toContain('<polyline')
})

it('reconstructs a face as a strip, with the error and storage of each step', async () => {
  const [{ steps }] = (
    await runCommand('reconstruct model faces/bo/1.pgm --components 1,8 -o strip.png --json')
  ).parseJsonLines()
  expect(steps).toMatchObject([
    { components: 1, bytes: 4 },
    { components: 8, bytes: 32 },
  ])
  expect(steps[1].error).toBeLessThan(steps[0].error)
  expect(await readPicture(readTestFile('strip.png'))).toMatchObject({ width: 296, height: 112 })
})

it('reconstructs a row of a MATLAB file by the name that evaluate prints', async () => {
  writeTestFile(
    'rows.mat',
    createMatFile({
      fea: [
        [0, 90, 20, 255],
        [200, 0, 70, 9],
        [5, 5, 99, 80],
      ],
      gnd: [[1, 2, 3]],
    }),
  )
  writeTestFile('second.pgm', Buffer.from([...Buffer.from('P5 2 2 255\n'), 200, 70, 0, 9]))
  const getSteps = async (name) =>
    (await runCommand('reconstruct model --json', name)).parseJsonLines()[0].steps
  expect(await getSteps('rows.mat#2')).toEqual(await getSteps('second.pgm'))
  expect(await runCommand('reconstruct model rows.mat#4')).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/1 to 3/),
  })
  expect((await runCommand('reconstruct model rows.mat#2 -o rows.mat')).stderr).toMatch(/also an input/)
})

it.each(['--out', '--output'])('takes %s in every command that has -o', async (flag) => {
  expect((await runCommand(`train faces --cropped --method fisherfaces ${flag} m${flag}`)).stdout).toMatch(
    /--shrinkage 0 gives the textbook/,
  )
  await runCommand(`inspect m${flag} ${flag}=d${flag}`)
  await runCommand(`reconstruct m${flag} faces/bo/1.pgm ${flag} d${flag}/strip.png`)
  for (const name of ['mean', 'strip']) expect(readTestFile(`d${flag}/${name}.png`).length).toBeGreaterThan(0)
})

it.each([
  ['train broken --cropped -o model', /1\.pgm/],
  ['train missing.csv --cropped -o model', /missing\.csv line 2.*9\.pgm/],
  ['train broken --cropped --method fisherfaces -o model', /only one person/],
  ['enroll model bo faces/bo broken', /1\.pgm/],
  ['enroll model cy faces/bo', /too few people/],
  ['enroll absent cy faces/bo', /absent/],
  ['forget model Ann', /Did you mean "ann"/],
  ['train empty --cropped -o model', /empty/],
  ['identify model empty', /empty/],
  ['identify cut faces', /"cut": .*cut off/],
  ['inspect missing.csv', /missing\.csv": .*not a facespace model/],
  ['inspect absent', /absent/],
  ['inspect model --out cut', /Cannot write "cut/],
])('%s fails with one message, and leaves the model unchanged', async (commandLine, message) => {
  const before = readTestFile('model')
  const { status, stdout, stderr } = await runCommand(commandLine)
  expect(stderr.trim().split('\n')).toEqual([expect.stringMatching(message)])
  expect({ status, stdout }).toEqual({ status: 1, stdout: '' })
  expect(readTestFile('model').equals(before)).toBe(true)
})

it.each([
  ['', /Usage/],
  ['trian', /Did you mean train/],
  ['train faces --cropped', /--out /],
  ['train faces --cropped -o other --method eigenfaces --method gradient', /one method/],
  ['train faces --cropped -o other --method eigenfaces --drop 0,3', /one --drop/],
  ['train faces --cropped -o new.model --descriptor a.onnx', /belongs to the method neural/],
  ['train faces --cropped -o new.model --components many', /whole number/],
  ['train faces --cropped -o new.model --variance 90', /such as 0.9/],
  ['train faces --cropped -o new.model --method magic', /Choose from/],
  ['train missing.csv --cropped -o ./missing.csv', /also an input/],
  ['train faces --cropped -o new.model --false-accept 5', /such as 1%/],
  ['train faces --cropped -o new.model --false-accept 0%', /above 0/],
  ['train faces --cropped -o new.model --shrinkage 2', /from 0 to 1/],
  ['train faces --cropped -o new.model --drop 2', /gradient has no option "drop"/],
  ['enroll model ann', /missing required argument/],
  ['reconstruct model faces/bo/1.pgm --components 9', /the model has 8/],
])('"%s" is a usage error', async (commandLine, message) => {
  expect(await runCommand(commandLine)).toMatchObject({
    status: 2,
    stdout: '',
    stderr: expect.stringMatching(message),
  })
})

it.each(['', 'train', 'identify', 'enroll', 'forget', 'evaluate', 'inspect', 'reconstruct'])(
  '"%s --help" has examples',
  async (name) => {
    expect(await runCommand(`${name} --help`)).toMatchObject({
      status: 0,
      stdout: expect.stringContaining('Examples:'),
    })
  },
)

describe.skipIf(noSharedData)('on public data', () => {
  it('gets 180 of 200 on ORL with the defaults of Eigenfaces', async () => {
    const { parseJsonLines } = await runCommand(
      'evaluate --cropped --method eigenfaces --first 5 --json',
      getSharedDataPath('orl'),
    )
    expect(parseJsonLines()).toMatchObject([{ accuracy: 0.9, correct: 180, total: 200 }])
  })

  it('takes a matrix file as cropped', async () => {
    const { parseJsonLines } = await runCommand(
      'train -o yale --json',
      getSharedDataPath('mat', 'Yale_32x32.mat'),
    )
    expect(parseJsonLines()).toMatchObject([{ pictures: 165, people: 15 }])
  })
})
