/** The built package, as a user's project sees it. */
import { spawnSync } from 'node:child_process'
import { mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { basename, join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { buildSync } from 'esbuild'
import { afterAll } from 'vitest'

export const repositoryRoot = fileURLToPath(new URL('../..', import.meta.url))

/** Returns the text of every file that importing `facespace/subspace` loads, by file name. */
export function readSubspaceFiles() {
  const { metafile } = buildSync({
    absWorkingDir: repositoryRoot,
    entryPoints: ['dist/subspace.js'],
    bundle: true,
    write: false,
    metafile: true,
  })
  const paths = Object.keys(metafile.inputs)
  return Object.fromEntries(
    paths.map((path) => [basename(path), readFileSync(join(repositoryRoot, path), 'utf8')]),
  )
}

/** Creates an empty project with the package installed. It is deleted after the test file's last test. */
export function createUserProject() {
  const directory = mkdtempSync(join(tmpdir(), 'facespace-user-'))
  mkdirSync(join(directory, 'node_modules'))
  symlinkSync(repositoryRoot, join(directory, 'node_modules', 'facespace'), 'junction')
  afterAll(() => rmSync(directory, { recursive: true }))
  /**
   * Runs Node in the project and returns its standard output. Throws if it fails or does not exit before the
   * timeout.
   */
  const runNode = (...args: string[]) => {
    const options = { cwd: directory, encoding: 'utf8', timeout: 100_000 } as const
    const { status, signal, stdout, stderr } = spawnSync(process.execPath, args, options)
    if (status !== 0) throw new Error(`Node ended with ${signal ?? status}:\n${stderr}`)
    return stdout
  }
  return { directory, runNode }
}
