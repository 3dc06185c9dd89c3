import { copyFileSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { buildSync } from 'esbuild'
import type { Browser } from 'playwright-core'
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest'
import { ISOLATION_HEADERS, launchChromium, noChromium, serveFiles } from '../support/browser.ts'
import { createUserProject, readSubspaceFiles } from '../support/user-project.ts'

const jobsUrl = new URL('jobs.js', import.meta.url)

const siteFiles = {
  '/': '<!doctype html><script type="module" src="page.js"></script>',
  '/page.js': `
    import * as jobs from './jobs.js'
    const worker = new Worker('worker.js', { type: 'module' })
    globalThis.inPage = (name, argument) => jobs[name](argument)
    globalThis.inWorker = (name, argument) => new Promise((resolve, reject) => {
      worker.onmessage = ({ data }) => (data.error ? reject(data.error) : resolve(data.result))
      worker.postMessage({ name, argument })
    })`,
  '/worker.js': `
    import * as jobs from './jobs.js'
    onmessage = ({ data }) =>
      jobs[data.name](data.argument).then((result) => postMessage({ result }), (error) => postMessage({ error }))`,
}

const contentSecurityPolicy = {
  'Content-Security-Policy': "default-src 'self'; script-src 'self' 'wasm-unsafe-eval'",
}

const siteConfigurations = [
  { name: 'a plain site', headers: {}, threads: false },
  { name: 'an isolated site', headers: ISOLATION_HEADERS, threads: true },
  {
    name: 'an isolated site that forbids blob workers',
    headers: { ...ISOLATION_HEADERS, ...contentSecurityPolicy },
    threads: false,
  },
  { name: 'an isolated site bundled by esbuild', headers: ISOLATION_HEADERS, threads: true, bundle: true },
]

describe.skipIf(noChromium)('facespace/subspace in Chromium', () => {
  const { directory, runNode } = createUserProject()
  let browser: Browser
  let nodeResults: unknown

  beforeAll(async () => {
    copyFileSync(jobsUrl, join(directory, 'jobs.mjs'))
    nodeResults = JSON.parse(
      runNode(
        '-e',
        "import('./jobs.mjs').then((jobs) => jobs.computeResults()).then(JSON.stringify).then(console.log)",
      ),
    )
    browser = await launchChromium()
  })
  afterAll(() => browser?.close())

  function getUnbundledFiles() {
    const library = Object.entries(readSubspaceFiles()).map(([name, text]) => [`/${name}`, text])
    const text = readFileSync(jobsUrl, 'utf8').replace('facespace/subspace', './subspace.js')
    return { ...Object.fromEntries(library), '/jobs.js': text }
  }

  function getBundledFiles() {
    const entryPoints = [join(directory, 'jobs.mjs')]
    const { outputFiles, warnings } = buildSync({ entryPoints, bundle: true, format: 'esm', write: false })
    expect(warnings).toEqual([])
    return { '/jobs.js': outputFiles[0].text }
  }

  async function openPage(headers: Record<string, string>, bundle = false) {
    const server = await serveFiles(
      { ...siteFiles, ...(bundle ? getBundledFiles() : getUnbundledFiles()) },
      headers,
    )
    const page = await browser.newPage()
    const errors: Error[] = []
    page.on('pageerror', (error) => errors.push(error))
    onTestFinished(async () => {
      await page.close()
      server.close()
    })
    await page.goto(server.url)
    return { page, errors }
  }

  describe.each(siteConfigurations)('on $name', ({ headers, threads, bundle }) => {
    it.each(['Page', 'Worker'])(
      `matches Node bit for bit in a %s, ${threads ? 'on several threads' : 'on one thread'}`,
      async (context) => {
        const { page, errors } = await openPage(headers, bundle)
        expect(await page.evaluate(`in${context}('checkWorkersRunTasks', ${threads ? 200 : 4})`)).toBe(
          threads,
        )
        expect(await page.evaluate(`in${context}('computeResults')`)).toEqual(nodeResults)
        expect(errors).toEqual([])
      },
    )
  })

  it('lets a Worker use models that the page fitted and posted', async () => {
    const { page } = await openPage({})
    const inPage = await page.evaluate("inPage('applyModels', inPage('fitModels'))")
    expect(inPage).toEqual([expect.any(String), expect.arrayContaining(['class 0', 'class 4'])])
    expect(await page.evaluate("inWorker('applyModels', inPage('fitModels'))")).toEqual(inPage)
  })
})
