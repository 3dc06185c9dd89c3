import { fileURLToPath } from 'node:url'
import { vi } from 'vitest'
import { runProgram } from '../../src/cli/program.ts'

/** The built executable, for the tests that need a real process. */
export const CLI_PATH = fileURLToPath(new URL('../../dist/cli.js', import.meta.url))

/**
 * Runs the command in this process, in the directory `cwd`. `commandLine` is split at spaces, and `extraArgs`
 * are not. It replaces process-wide state, so calls must not overlap.
 */
export async function runCli(cwd, commandLine, ...extraArgs) {
  const output = { stdout: '', stderr: '' }
  const original = { cwd: process.cwd(), argv: process.argv }
  using cleanup = new DisposableStack()
  cleanup.defer(() => {
    process.chdir(original.cwd)
    process.argv = original.argv
    process.exitCode = undefined
  })
  for (const stream of ['stdout', 'stderr']) {
    const append = (text) => {
      output[stream] += text
      return true
    }
    cleanup.use(vi.spyOn(process[stream], 'write').mockImplementation(append))
  }
  process.chdir(cwd)
  process.argv = [process.execPath, CLI_PATH, ...commandLine.split(' ').filter(Boolean), ...extraArgs]
  await runProgram()
  const parseJsonLines = () =>
    output.stdout
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line))
  return { status: process.exitCode ?? 0, ...output, parseJsonLines }
}
