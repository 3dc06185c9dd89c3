import { cpSync, globSync, readdirSync, readFileSync } from 'node:fs'
import { join, relative } from 'node:path'
import { createServer } from 'vite'
import { describe, expect, it, onTestFinished } from 'vitest'
import {
  ISOLATION_HEADERS,
  launchChromium,
  noChromium,
  serveDirectory,
  serveFiles,
} from '../support/browser.ts'
import { openTestPage } from '../support/pages.ts'
import { getPortraitPath } from '../support/portraits.ts'
import { noSharedData } from '../support/shared.ts'
import { readSubspaceFiles } from '../support/user-project.ts'
import { defineCommonChecks } from './common-checks.ts'
import { createTarball, measurePackageSizes, root, runProgram } from './install.ts'

const MAX_MEGABYTES = 330
const EXPECTED_PORTABLE = { numbers: { columns: 1, classes: ['near', 'far'] }, cropped: [true, true, true] }
const EXPECTED_IN_NODE = { ...EXPECTED_PORTABLE, status: 200, facesInBlank: 0 }
const STRICT_FLAGS =
  '--strict --skipLibCheck false --target es2022 --exactOptionalPropertyTypes --rewriteRelativeImportExtensions'.split(
    ' ',
  )
const NODENEXT_FLAGS = [...STRICT_FLAGS, '--module', 'nodenext']
const BUNDLER_FLAGS = [...STRICT_FLAGS, '--module', 'esnext', '--moduleResolution', 'bundler', '--noEmit']

describe('facespace installed from a tarball', () => {
  const project = defineCommonChecks(createTarball)
  const runTool = (program: string, ...args: string[]) =>
    runProgram(project, join(root, 'node_modules/.bin', program), ...args)
  const runAndParse = async (program: string) =>
    JSON.parse((await runProgram(project, process.execPath, program)).stdout)

  it(`takes under ${MAX_MEGABYTES} MB`, () => {
    const packages = measurePackageSizes(project)
    const total = packages.reduce((sum, [, size]) => sum + size, 0)
    const rows = [...packages.slice(0, 10), ['in all', total] as const]
    console.log(
      rows.map(([packageName, size]) => `${size.toFixed(1).padStart(6)} MB  ${packageName}`).join('\n'),
    )
    expect(total).toBeLessThan(MAX_MEGABYTES)
  })

  it('compiles under strict TypeScript for Node, and runs', async () => {
    await runTool('tsc', ...NODENEXT_FLAGS, '--outDir', 'compiled', 'program.ts')
    expect(await runAndParse('compiled/program.js')).toEqual(EXPECTED_IN_NODE)
  })

  it('compiles under strict TypeScript for a bundler', async () => {
    await runTool('tsc', ...BUNDLER_FLAGS, 'program.ts', 'page.ts', 'faces/page.ts')
    await runTool('tsc', ...BUNDLER_FLAGS, '--customConditions', 'browser', 'page.ts', 'faces/page.ts')
  })

  it('needs no other types for facespace/subspace, not even those of Node', async () => {
    const { stdout } = await runTool(
      'tsc',
      ...NODENEXT_FLAGS,
      '--lib',
      'es2022',
      '--noEmit',
      '--listFiles',
      'numbers.ts',
    )
    const files = stdout.split('\n').filter((file) => file.startsWith(join(project, 'node_modules')))
    expect(new Set(files.map((file) => relative(project, file).split('/')[1]))).toEqual(
      new Set(['facespace']),
    )
  })

  it('builds through Vite for a server, and runs', async () => {
    await runTool('vite', 'build', '--ssr', 'program.ts', '--outDir', 'server')
    expect(await runAndParse('server/program.js')).toEqual(EXPECTED_IN_NODE)
  })

  it.skipIf(noChromium)('builds through Vite for a browser, and runs in a page and a Worker', async () => {
    expect((await runTool('vite', 'build')).stderr).not.toMatch(/externalized|facespace/)
    const readOutput = (path: string) => readFileSync(join(project, 'dist', path), 'utf8')
    const assets = readdirSync(join(project, 'dist/assets')).map((file) => `/assets/${file}`)
    const server = await serveFiles({
      '/': readOutput('index.html'),
      ...Object.fromEntries(assets.map((path) => [path, readOutput(path)])),
    })
    onTestFinished(server.close)
    const browser = await launchChromium()
    onTestFinished(() => browser.close())
    const page = await browser.newPage()
    await page.goto(server.url)
    const output = await page.textContent('output', { timeout: 120_000 })
    expect(JSON.parse(output!)).toEqual({ page: EXPECTED_PORTABLE, worker: EXPECTED_PORTABLE })
  })

  it('leaves the recognition code out of a page that imports only pca', async () => {
    await runTool('vite', 'build', 'numeric')
    const scripts = globSync('numeric/dist/assets/*', { cwd: project }).map((path) =>
      readFileSync(join(project, path), 'utf8'),
    )
    expect(scripts).toHaveLength(1)
    expect(scripts[0].match(/\.onnx|eigenfaces/g)).toBeNull()
    expect(scripts[0].length).toBeLessThan(Object.values(readSubspaceFiles()).join('').length)
  })

  it.skipIf(noChromium || noSharedData)(
    "identifies photos in a Vite app's page and Worker, built and in development",
    async () => {
      const app = join(project, 'faces')
      for (const person of ['001', '002'])
        cpSync(getPortraitPath(person), join(app, 'photos', person, '1.jpg'))
      for (const [i, person] of ['002', '005'].entries())
        cpSync(getPortraitPath(person, 'smiling'), join(app, `public/${i}.jpg`))
      const command = join(project, 'node_modules/.bin/facespace')
      await runProgram(app, command, 'train', 'photos', '-o', 'public/people.model')
      await runProgram(app, command, 'models', 'export', 'public/facespace')
      expect((await runTool('vite', 'build', 'faces')).stderr).toBe('')
      await using built = await serveDirectory(join(app, 'dist'), ISOLATION_HEADERS)
      const development = await createServer({
        root: app,
        logLevel: 'warn',
        server: { host: '127.0.0.1', port: 0 },
      })
      onTestFinished(() => development.close())
      await development.listen()
      for (const url of [built.url, new URL(development.resolvedUrls!.local[0]).origin]) {
        // A request to another origin fails the test.
        const { page } = await openTestPage(url)
        await page.goto('/')
        const output = await page.textContent('output', { timeout: 120_000 })
        expect(JSON.parse(output!)).toEqual({ page: ['002', null], worker: ['002', null] })
      }
    },
  )
})
