/** A fresh Vite app that installs the packed tarball, and runs in Chromium. */
import { execFileSync } from 'node:child_process'
import { cpSync, existsSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { getScratchPath, MissingDependencyError } from '../harness.ts'
import { peerVersions } from '../peers.ts'
import type { Tasks } from './app/main.ts'

const root = join(import.meta.dirname, '../..')
let siteDirectory: string | undefined

function buildApp(): string {
  const project = resolve(process.env.FACESPACE_BENCH_APP || getScratchPath('vite-app'))
  if (existsSync(join(project, 'dist'))) return join(project, 'dist')
  const runInProject = (program: string, ...args: string[]): unknown =>
    execFileSync(program, args, { cwd: project, stdio: 'pipe' })
  mkdirSync(project, { recursive: true })
  cpSync(join(import.meta.dirname, 'app'), project, { recursive: true })
  writeFileSync(join(project, 'package.json'), '{ "private": true, "type": "module" }')
  runInProject('npm', 'pack', '--ignore-scripts', root)
  const tarball = readdirSync(project).find((name) => name.endsWith('.tgz'))!
  runInProject('npm', 'install', '--no-audit', '--no-fund', `./${tarball}`)
  runInProject('node_modules/.bin/facespace', 'models', 'export', 'public/facespace')
  runInProject(join(root, 'node_modules/.bin/vite'), 'build')
  return join(project, 'dist')
}

/** The directory that the app is served from. The app is built on the first call, and kept if FACESPACE_BENCH_APP names a directory for it. */
export const getSiteDirectory = (): string => (siteDirectory ??= buildApp())

/** Runs one of the tasks in `app/main.ts` in a new browser. Throws if the page requests anything from another origin. */
export async function runPageTask<Name extends keyof Tasks>(
  name: Name,
  argument: Parameters<Tasks[Name]>[0],
  { isIsolated = true }: { isIsolated?: boolean } = {},
): Promise<Awaited<ReturnType<Tasks[Name]>>> {
  const { ISOLATION_HEADERS, launchChromium, noChromium, serveDirectory } =
    await import('../../test/support/browser.ts')
  if (noChromium) throw new MissingDependencyError('Chromium: install it, or set FACESPACE_CHROMIUM.')
  await using server = await serveDirectory(getSiteDirectory(), isIsolated ? ISOLATION_HEADERS : {})
  await using browser = await launchChromium()
  peerVersions.set('Chromium', browser.version())
  const page = await browser.newPage()
  const urls: string[] = []
  page.context().on('request', (request) => urls.push(request.url().replace(/^blob:/, '')))
  await page.goto(server.url)
  const result = await page.evaluate<Awaited<ReturnType<Tasks[Name]>>>(
    `tasks.${name}(${JSON.stringify(argument)})`,
  )
  const foreignUrl = urls.find((url) => !url.startsWith(`${server.url}/`))
  if (foreignUrl) throw new Error(`The page requested ${foreignUrl}.`)
  return result
}
