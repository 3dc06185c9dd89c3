import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, it } from 'vitest'
import { createTempDirectory } from '../support/files.ts'
import { runCli } from './run-cli.ts'

const TABLE = 'name,x,y,kind\n=1+1,-3,-1,<a>\nBo,-3,1,<a>\nCy,3,-1,b\nDi,3,1,b\n'

async function runOnTable(commandLine, content = TABLE) {
  const cwd = createTempDirectory({ 't.csv': content })
  const result = await runCli(cwd, commandLine)
  return { ...result, read: (path) => readFileSync(join(cwd, path), 'utf8') }
}

it('prints the variances and components of a table', async () => {
  const { columns, variances, varianceRatios, components } = JSON.parse(
    (await runOnTable('pca t.csv --json')).stdout,
  )
  expect(columns).toEqual(['x', 'y'])
  expect([variances[0], varianceRatios[1], components[0][0]]).toEqual(
    [12, 0.1, 1].map((x) => expect.closeTo(x, 12)),
  )
  expect((await runOnTable('pca t.csv')).stdout).toMatch(/PC1 +12.00 +90.0%/)
})

it('writes scores and plots in which names stay text', async () => {
  const { read } = await runOnTable(
    'pca t.csv --label-column kind --scores s.csv --scatter a.svg --scree b.svg',
  )
  const [header, first] = read('s.csv').trim().split('\n')
  expect(header).toBe('name,kind,PC1,PC2')
  expect(first).toMatch(/^"'=1\+1",<a>,-[23]/)
  expect(read('a.svg')).toContain('&#60;a&#62;')
  expect(read('b.svg')).toContain('Cumulative')
})

it('separates classes, and says what its accuracy is measured on', async () => {
  const content = `${TABLE}Ed,2,0,b\nFay,-2,0,<a>\n`
  expect((await runOnTable('lda t.csv --label-column kind', content)).stdout).toContain(
    'training rows: 100.0% (6 of 6)',
  )
  const { stdout } = await runOnTable(
    'lda t.csv --label-column kind --priors <a>=0.25,b=0.75 --shrinkage 0 --json',
    content,
  )
  expect(JSON.parse(stdout)).toMatchObject({ classes: ['<a>', 'b'], priors: [0.25, 0.75], shrinkage: 0 })
})

it.each([
  ['pca t.csv --scores t.csv', 2],
  ['pca t.csv --scree a.svg --scatter a.svg', 2],
  ['pca t.csv --variance 90', 2],
  ['lda t.csv', 2],
  ['pca t.csv --last-line 2', 1],
  ['pca none.csv', 1],
])('rejects "%s" and leaves the table unchanged', async (commandLine, status) => {
  const result = await runOnTable(commandLine)
  expect([result.status, result.stdout, result.read('t.csv')]).toEqual([status, '', TABLE])
})

describe('a saved model', () => {
  const ROWS = Array.from({ length: 30 }, (_, i) => {
    const size = (i * 7) % 11
    return [
      `n${i}`,
      size + (i % 3) / 10,
      2 * size + (i % 4) / 10,
      5 - size + (i % 5),
      size > 5 ? 'big' : 'small',
    ]
  })
  const formatCsv = (rows, order = [0, 1, 2, 3, 4]) =>
    [['name', 'x', 'y', '3', 'kind'], ...rows].map((row) => order.map((j) => row[j]).join()).join('\n')
  const createProject = () => {
    const cwd = createTempDirectory({
      't.csv': formatCsv(ROWS),
      'reordered.csv': formatCsv(ROWS, [3, 4, 2, 0, 1]),
      'partial.csv': formatCsv(ROWS, [0, 1, 2, 4]),
      'gaps.csv': formatCsv(
        ROWS.map((row, i) => (i === 2 || i === 7 ? row.with(2, i === 2 ? '' : 'NA') : row)),
      ),
      'odd.csv': formatCsv([ROWS[0], ['odd', 10, 0, 0, 'big']]),
    })
    return {
      run: (commandLine) => runCli(cwd, commandLine),
      runJson: async (commandLine) => JSON.parse((await runCli(cwd, `${commandLine} --json`)).stdout),
      read: (path) => readFileSync(join(cwd, path), 'utf8'),
    }
  }

  it.each([
    'pca t.csv --scale',
    'pca t.csv --components 2 --varimax --categorical kind',
    'lda t.csv --label-column kind',
  ])('of "%s" finds its columns by name', async (commandLine) => {
    const { run, runJson, read } = createProject()
    await run(`${commandLine} -o m --scores s.csv`)
    const { scores } = await runJson('project m reordered.csv')
    expect(read('s.csv').split('\n')[1]).toContain(scores[0].join())
    expect(await run('project m partial.csv')).toMatchObject({
      status: 1,
      stderr: expect.stringContaining('no column "3"'),
    })
    expect((await run('project m t.csv --scores m')).status).toBe(2)
  })

  it('predicts classes, after a cross-validated fit', async () => {
    const { runJson } = createProject()
    const { crossValidation, standardizedLoadings } = await runJson('lda t.csv --label-column kind -o m')
    expect(crossValidation).toMatchObject({ folds: 5, rows: 30 })
    expect(crossValidation.confusion.map(([a, b]) => a + b)).toEqual([14, 16])
    expect(crossValidation.accuracy).toBeGreaterThan(0.8)
    expect(standardizedLoadings[0]).toHaveLength(3)
    expect((await runJson('project m odd.csv')).predictions[0]).toBe('small')
  })

  it('is fitted to missing values, and projects them', async () => {
    const { run, runJson } = createProject()
    const { stdout, stderr } = await run('pca gaps.csv -o m --json')
    expect(JSON.parse(stdout).missingValues).toBe(2)
    expect(stderr).toContain('"y": 2, in rows 4, 9')
    const [estimated, actual] = [await runJson('project m gaps.csv'), await runJson('project m t.csv')]
    expect(Math.abs(estimated.scores[2][0] - actual.scores[2][0])).toBeLessThan(0.5)
  })

  it('finds a row that breaks the correlations', async () => {
    const { run, runJson } = createProject()
    await run('pca t.csv --components 2 -o m')
    expect((await runJson('project m odd.csv --outliers 99%')).outliers.rows).toEqual([3])
  })

  it('has a biplot of any two scores, and loadings', async () => {
    const { run, read } = createProject()
    await run('pca t.csv --biplot b.svg --axes 3,2 --loadings l.csv')
    expect(read('b.svg')).toMatch(/PC3 \(.*PC2 \(.*>y</s)
    expect(read('l.csv')).toMatch(/column,PC1,PC2,PC3\nx,0\.4/)
    expect((await run('pca t.csv --scatter b.svg --axes 1,4')).status).toBe(2)
  })
})

it.each([
  ['a,b,c\n1,NA,5\n2,NA,3\n4,NA,4', /column "b" has no value/],
  ['a,b,c\n1,,5\n2,,\n4,,4', /column "b" has no value/],
  ['n,a,b\nAnn,1,5\nBo,,NA\nCy,4,4', /row 3 has no value/],
  ['a,b\n1,5', /one row of data/],
])('names what is absent from %j', async (content, message) => {
  expect(await runOnTable('pca t.csv', content)).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(message),
  })
})

it("warns when one column's unit decides the result", async () => {
  const content = 'age,income\n30,20000\n50,61000\n41,35000'
  expect((await runOnTable('pca t.csv', content)).stderr).toMatch(/"income" has 100.0% .* --scale/)
  expect((await runOnTable('pca t.csv --scale', content)).stderr).toBe('')
})

it('names --skip-incomplete for a missing value, which then omits its row from lda', async () => {
  const complete = `${TABLE}Ed,2,0,b\nFay,-2,0,<a>\n`
  const incomplete = complete.replace('Cy,', 'Gil,NA,5,b\nHal,9,,<a>\nCy,')
  const commandLine = 'lda t.csv --label-column kind --scores s.csv --json'
  expect((await runOnTable(commandLine, incomplete)).stderr).toMatch(
    /2 of 8 rows.*row 4.*"x".*--skip-incomplete/,
  )
  const expected = await runOnTable(commandLine, complete)
  const actual = await runOnTable(`${commandLine} --skip-incomplete`, incomplete)
  expect(JSON.parse(actual.stdout)).toEqual({ ...JSON.parse(expected.stdout), skippedRows: [4, 5] })
  expect(actual.read('s.csv')).toBe(expected.read('s.csv'))
})
