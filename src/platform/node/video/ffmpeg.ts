/** Runs the system's ffmpeg and ffprobe on local files only. */
import { spawn } from 'node:child_process'
import { resolve } from 'node:path'
import type { Readable, Writable } from 'node:stream'
import { InputError, UnreadableError } from '../../../core/index.ts'
import { statFile } from '../files.ts'

/** Playlists and other formats that refer to further files or addresses are omitted. */
const INPUT_FORMATS = 'mov,matroska,avi,mpegts,mpeg,asf,flv,ogg,gif,dv,mxf,h264,hevc,yuv4mpegpipe'
const MAX_LOG_LENGTH = 2000

export interface FfmpegProcess extends Disposable {
  readonly stdin: Writable
  readonly stdout: Readable
  /** The first error that it has logged, or an empty string. ffmpeg continues after most decoding errors. */
  getFirstError(): string
  /** Resolves on exit: to the cause of a failure, or to undefined. Rejects if the program cannot start. */
  readonly failure: Promise<string | undefined>
}

/** An absolute `file:` URL, which ffmpeg cannot take for an option or for another protocol. */
export const toFileArgument = (path: string): string => `file:${resolve(path)}`

export function getInputArguments(path: string): string[] {
  if (statFile(path).size === 0) throw new UnreadableError(path, 'the file is empty')
  if (!path.isWellFormed())
    throw new UnreadableError(path, 'its name is not UTF-8, which ffmpeg needs: rename it')
  return ['-protocol_whitelist', 'file', '-format_whitelist', INPUT_FORMATS, '-i', toFileArgument(path)]
}

/** Disposing the result kills the process. */
export function startFfmpeg(program: 'ffmpeg' | 'ffprobe', args: readonly string[]): FfmpegProcess {
  const child = spawn(program, ['-hide_banner', '-loglevel', 'error', ...args], { windowsHide: true })
  let log = ''
  child.stderr.setEncoding('utf8').on('data', (text: string) => (log = (log + text).slice(0, MAX_LOG_LENGTH)))
  const getFirstError = (): string => log.split('\n')[0].replace(/^(\[.*?\] |file:.*: )/, '')
  // A closed pipe is reported by the exit status.
  child.stdin.on('error', () => {})
  const failure = new Promise<string | undefined>((resolveFailure, reject) => {
    child.on('error', ({ code, message }: NodeJS.ErrnoException) => {
      const advice = 'Video needs it on the PATH. Install FFmpeg, for example with: apt install ffmpeg'
      reject(
        new InputError(`Cannot run ${program} (${code === 'ENOENT' ? 'not found' : message}). ${advice}`),
      )
    })
    child.on('close', (status, signal) => {
      resolveFailure(
        status === 0 ? undefined : getFirstError() || `${program} ended with ${signal ?? `status ${status}`}`,
      )
    })
  })
  failure.catch(() => {})
  return {
    stdin: child.stdin,
    stdout: child.stdout,
    getFirstError,
    failure,
    [Symbol.dispose]: () => void child.kill('SIGKILL'),
  }
}
