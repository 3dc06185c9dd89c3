import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { afterAll, beforeAll, expect, it } from 'vitest'
import { syntheticFaces } from '../../src/index.ts'
import { createMatFile } from '../support/files.ts'
import { runCli } from './run-cli.ts'

const cwd = mkdtempSync(join(tmpdir(), 'facespace-evaluate-'))
const runEvaluate = (commandLine) => runCli(cwd, `evaluate --cropped ${commandLine}`)
const evaluateToJson = async (commandLine) => JSON.parse((await runEvaluate(`${commandLine} --json`)).stdout)

beforeAll(() => {
  const lines = syntheticFaces({ people: 6, pictures: 4, seed: 3, width: 24, height: 28 }).map(
    ({ picture }, i) => {
      const [person, pose] = [Math.floor(i / 4), i % 4]
      const name = `p${person}_pose${pose}.pgm`
      writeFileSync(join(cwd, name), Buffer.concat([Buffer.from('P5 24 28 255\n'), picture.data]))
      return `${name};<b>${person}`
    },
  )
  writeFileSync(join(cwd, 'all.csv'), lines.join('\n'))
  writeFileSync(join(cwd, 'wrong.csv'), 'p0_pose0.pgm;<script>')
})
afterAll(() => rmSync(cwd, { recursive: true }))

it('uses five folds by default, and gives the first of several methods at the top', async () => {
  const { methods, ...top } = await evaluateToJson('all.csv --method gradient,eigenfaces --drop 1')
  expect(top).toMatchObject({ ...methods[0], total: 24, protocol: '5 folds' })
  expect(methods[1].model).toMatchObject({ method: 'eigenfaces', width: 24, height: 28 })
})

it('recognizes any label, leaving whole people out', async () => {
  const result = await evaluateToJson(
    'all.csv --label-pattern _(pose\\d) --group-pattern ^(p\\d)_ --leave-one-out',
  )
  expect(result).toMatchObject({ total: 24, model: { people: 4, pictures: 20 }, rates: null })
})

it('tests every image of each impostor in every split', async () => {
  expect(await evaluateToJson('all.csv --first 3 --strangers 2 --splits 3')).toMatchObject({
    total: 12,
    rates: { strangerPictures: 24 },
  })
})

it('writes a self-contained page in which labels stay text, and warns of copies', async () => {
  expect((await runEvaluate('all.csv --test wrong.csv --report out/r.html')).stderr).toMatch(
    /Identical to a training/,
  )
  const page = readFileSync(join(cwd, 'out/r.html'), 'utf8')
  expect(page.match(/src="data:image\/png/g)).toHaveLength(2)
  expect(page).toContain('&#60;script&#62;')
  expect(page).not.toMatch(/<script|<b>0|NaN|Infinity/)
})

it('records its data, settings and command line, and explains the thresholded rows, in the terminal and the report', async () => {
  const commandLine =
    'all.csv --test wrong.csv --method fisherfaces --lighting equalise --size 12x14 --report s.html'
  const { stdout } = await runEvaluate(commandLine)
  const page = readFileSync(join(cwd, 's.html'), 'utf8')
  expect(page).toContain('<h1>Trained on all.csv, tested on wrong.csv</h1>')
  for (const text of [stdout, page.replace(/<[^>]*>/g, ' ')]) {
    expect(text).toMatch(
      /Trained on +all.csv \(pictures: 24, labels: 6\)\s+Tested on +wrong.csv \(pictures: 1,/,
    )
    expect(text).toContain(`facespace evaluate --cropped ${commandLine}`)
    expect(text).toMatch(/With no threshold.*Accuracy.*With a threshold.*Recognised/s)
    expect(text).toMatch(
      /dropped +0\s+Shrinkage +automatic\s+Distance +cosine.*Lighting +equalise\s+Size +12×14/s,
    )
    expect(text).toMatch(/textbook.*--shrinkage 0/)
  }
})

it('records the seed, quotes the command line for a shell, and labels the textbook Fisherfaces', async () => {
  const { stdout } = await runEvaluate(
    'all.csv --seed 7 --method fisherfaces --shrinkage 0 --label-pattern ^(p\\d)',
  )
  expect(stdout).toMatch(/5 folds; seed 7.*Shrinkage +0 \(textbook\)\s+Distance +euclidean/s)
  expect(stdout).toContain("--label-pattern '^(p\\d)'")
  expect(stdout).not.toContain('use shrinkage')
})

it('adds a named column for each --method, and for each --drop of those that take it', async () => {
  const { methods } = await evaluateToJson(
    'all.csv --first 2 --method gradient --method eigenfaces --drop 0,3 --report d.html',
  )
  expect(methods.map(({ name }) => name)).toEqual(['gradient', 'eigenfaces', 'eigenfaces, drop 3'])
  expect(methods[2]).toEqual(
    (await evaluateToJson('all.csv --first 2 --method eigenfaces --drop 3 --report d.html')).methods[0],
  )
  expect(methods[2]).not.toHaveProperty('basis')
  expect((await runEvaluate('--help')).stdout).toMatch(/--method <names>[^-]*a\s+list/)
})

it('evaluates on one split file or a directory of them, with the mean and standard deviation', async () => {
  mkdirSync(join(cwd, 'splits'))
  // The second split tests one image of a person in the training set, and three of a person who is not.
  writeFileSync(join(cwd, 'splits/1.mat'), createMatFile({ trainIdx: [[1, 2]], testIdx: [[3, 4]] }))
  writeFileSync(join(cwd, 'splits/2.mat'), createMatFile({ trainIdx: [[1, 2]], testIdx: [[3, 5, 6, 7]] }))
  expect(await evaluateToJson('all.csv --indices splits/1.mat')).toMatchObject({
    correct: 2,
    total: 2,
    bySplit: null,
  })
  expect(await evaluateToJson('all.csv --indices splits')).toMatchObject({
    accuracy: 0.5,
    bySplit: { accuracies: [1, 0.25], mean: 0.625, deviation: expect.closeTo(0.75 / Math.SQRT2) },
  })
  expect((await runEvaluate('all.csv --indices splits')).stdout).toMatch(/Mean ± SD of splits +62.5% ± 53.0%/)
})

it.each([
  ['--indices splits --first 2', /cannot be used with/],
  ['--folds 1', /from 2 up/],
  ['--strangers 1.5', /a fraction/],
  ['--method gradient,magic', /Choose from/],
  ['--first 2 --group-pattern p', /cannot be used with/],
  ['--report p0_pose0.pgm', /also an input/],
])('"%s" is a usage error', async (commandLine, message) => {
  expect(await runEvaluate(`all.csv ${commandLine}`)).toMatchObject({
    status: 2,
    stderr: expect.stringMatching(message),
  })
})
