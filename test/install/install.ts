/** Installs the working copy as users do, into empty projects outside it. */
import { execFile } from 'node:child_process'
import { cpSync, existsSync, lstatSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { fileURLToPath, pathToFileURL } from 'node:url'
import { promisify } from 'node:util'

export const root = fileURLToPath(new URL('../..', import.meta.url))

/** The environment without the variables that npm and vitest set for this checkout. */
export const env = Object.fromEntries(
  Object.entries(process.env).filter(
    ([name]) =>
      !/^(npm_(package|lifecycle|config_(local_prefix|allow_scripts|loglevel))|VITEST|NODE_ENV$|NODE_PATH$)/.test(
        name,
      ),
  ),
)

export const runProgram = (cwd: string, program: string, ...args: string[]) =>
  promisify(execFile)(program, args, { cwd, env }).catch((error) => {
    throw new Error(`${error.message}\n${error.stdout}`)
  })

/** Packs the checkout's existing build, which `npm ci` or `npm run build` made. The git URL covers building. */
export async function createTarball(directory: string) {
  await runProgram(root, 'npm', 'pack', '--ignore-scripts', '--pack-destination', directory)
  return join(
    directory,
    readdirSync(directory).find((name) => name.endsWith('.tgz'))!,
  )
}

/** Commits the working copy to a temporary repository, so that uncommitted changes are tested. */
export async function createGitUrl(directory: string) {
  const repository = join(directory, 'repository')
  const { stdout } = await runProgram(
    root,
    'git',
    'ls-files',
    '-z',
    '--cached',
    '--others',
    '--exclude-standard',
  )
  for (const file of stdout.split('\0')) {
    if (file && existsSync(join(root, file))) cpSync(join(root, file), join(repository, file))
  }
  const settings = ['-c', 'user.name=check', '-c', 'user.email=check@invalid', '-c', 'commit.gpgsign=false']
  await runProgram(repository, 'git', 'init')
  await runProgram(repository, 'git', 'add', '.')
  await runProgram(repository, 'git', ...settings, 'commit', '--quiet', '--message', 'Working copy')
  return `git+${pathToFileURL(repository)}`
}

/** Creates `project` from the programs in `project/`, installs `source` there, and returns npm's warnings. */
export async function installPackage(source: string, project: string) {
  mkdirSync(project)
  writeFileSync(join(project, 'package.json'), '{ "private": true, "type": "module" }')
  const { stderr } = await runProgram(project, 'npm', 'install', '--no-audit', '--no-fund', source)
  cpSync(new URL('project', import.meta.url), project, { recursive: true })
  return stderr.split('\n').filter((line) => /^npm warn/i.test(line))
}

/** The size of each installed package in megabytes, largest first. */
export function measurePackageSizes(project: string) {
  const totals = new Map<string, number>()
  for (const path of readdirSync(join(project, 'node_modules'), { recursive: true, encoding: 'utf8' })) {
    const file = lstatSync(join(project, 'node_modules', path))
    const [name] = /^(@[^/]+\/)?[^/]+/.exec(dirname(path))!
    if (file.isFile()) totals.set(name, (totals.get(name) ?? 0) + file.size / 1e6)
  }
  return [...totals].toSorted((a, b) => b[1] - a[1])
}
