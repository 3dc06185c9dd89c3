import { EXIT_CODE, printNote } from './output.ts'

let hasOutputFailed = false

/** Whether further results would be discarded. A command that writes no file can then stop. */
export const isOutputClosed = (): boolean => hasOutputFailed

/** Lets a command finish writing its files when standard output or standard error cannot be written. */
export function handleStreamErrors(): void {
  process.stdout.on('error', ({ code }: NodeJS.ErrnoException) => {
    if (hasOutputFailed) return
    hasOutputFailed = true
    // A reader such as `head` may close the pipe before all output is written.
    if (code === 'EPIPE') return
    printNote(`error: Cannot write to standard output (${code === 'ENOSPC' ? 'the disk is full' : code}).`)
    process.exitCode = EXIT_CODE.invalidInput
  })
  process.stderr.on('error', () => {})
}
