import { runInThisContext } from 'node:vm'
import { afterAll, beforeAll, describe, expect, it } from 'vitest'
import { useModelsDirectory, WEIGHT_MIRROR } from '../support/networks.ts'
import { type Postgres, postgresBinDirectory, startPostgres } from '../support/postgres.ts'
import { startTestServer } from '../support/server.ts'
import { noSharedData, shouldSkipWithout } from '../support/shared.ts'
import { createUserProject } from '../support/user-project.ts'
import { PHOTO_PATTERN, runCli, startAndStopServer, writeExampleFiles } from './example-project.ts'
import { type Example, findExamples, roundToExpected } from './examples.ts'
import { pages, readReleasedPages } from './pages.ts'

let postgres: Postgres | undefined
afterAll(() => postgres?.stop())

const shouldSkip = ({ source }: Example) =>
  (noSharedData && PHOTO_PATTERN.test(source)) ||
  (source.includes('postgres://') && shouldSkipWithout(postgresBinDirectory))

/** Defines a test for each example. They run in order in one new project, since a command may use an earlier one's files. */
function testExamples(examples: Example[]) {
  const { directory, runNode } = createUserProject()
  beforeAll(() => writeExampleFiles(directory))
  const databaseUrls = new Map<string, string>()

  /** Maps each PostgreSQL URL in the manual to a new database on the test's own server. */
  async function replaceDatabaseUrl(argument: string) {
    if (!argument.startsWith('postgres://')) return argument
    postgres ??= await startPostgres({ fsync: false })
    if (!databaseUrls.has(argument)) databaseUrls.set(argument, await postgres.newDatabase())
    return databaseUrls.get(argument)!
  }

  const runners = {
    program({ source, expectedValues = [] }: Example) {
      const output = runNode('--input-type=module', '-e', source).trimEnd()
      const actualValues: unknown[] = JSON.parse(output.slice(output.lastIndexOf('\n') + 1))
      expect(expectedValues).not.toEqual([])
      expect(actualValues.map((value, i) => roundToExpected(value, expectedValues[i]))).toEqual(
        expectedValues.map((literal) => runInThisContext(`(${literal})`)),
      )
    },
    async command({ source }: Example) {
      const args = await Array.fromAsync(source.split('\n'), replaceDatabaseUrl)
      // A test must not download, and the other examples expect the bundled networks.
      using _models = args[0] === 'models' ? useModelsDirectory() : undefined
      if (source.startsWith('models\ninstall')) args.push('--from', WEIGHT_MIRROR)
      if (args.includes('--serve') || args[0] === 'serve') await startAndStopServer(args, directory)
      else expect(await runCli(args, directory)).not.toBe('')
    },
    async roster({ source }: Example) {
      const { admin } = await startTestServer()
      const { body } = await admin('POST /api/people/import', source, { 'content-type': 'text/csv' })
      expect(body).toMatchObject({ applied: true, refused: [] })
    },
  }
  for (const example of examples)
    it.skipIf(shouldSkip(example))(example.name, () => runners[example.kind](example))
}

const currentExamples = pages.flatMap((page) =>
  findExamples(page).map((example) => ({ ...example, name: `${page.path}: ${example.name}` })),
)

describe('the examples in the manual', () => testExamples(currentExamples))

const releasedPages = readReleasedPages()

// An example that the current manual repeats has already been run above.
describe.skipIf(shouldSkipWithout(releasedPages))('the examples in the manual of 0.1.0', () => {
  const getKey = ({ source, expectedValues }: Example) => JSON.stringify([source, expectedValues])
  const currentKeys = new Set(currentExamples.map(getKey))
  const isChanged = (example: Example) => !currentKeys.has(getKey(example))
  const examplesByPage = (releasedPages ?? []).map((page) => [page.path, findExamples(page)] as const)

  it('are all found', () => {
    const examples = examplesByPage.flatMap(([, pageExamples]) => pageExamples)
    const countByKind = (kind: Example['kind']) => examples.filter((example) => example.kind === kind).length
    expect([countByKind('program'), countByKind('command'), countByKind('roster')]).toEqual([13, 30, 1])
  })

  for (const [path, examples] of examplesByPage) {
    // A page's commands depend on each other, so one changed command runs them all.
    const hasChangedCommand = examples.some((example) => example.kind === 'command' && isChanged(example))
    const selected = examples.filter((example) =>
      example.kind === 'command' ? hasChangedCommand : isChanged(example),
    )
    if (selected.length > 0) describe(path, () => testExamples(selected))
  }
})
