import { type Command, InvalidArgumentError, Option } from 'commander'
import { InputError } from '../core/index.ts'
import type { Size } from '../image/index.ts'
import type { OutputFile } from '../platform/node/index.ts'

/** An invalid command line, as opposed to an invalid input file. The exit code is 2. */
export class UsageError extends InputError {}

/** Runs a library validation function, and rethrows its InputError as a UsageError. */
export function checkUsage<T>(check: () => T): T {
  try {
    return check()
  } catch (error) {
    throw error instanceof InputError ? new UsageError(error.message) : error
  }
}

/** Throws a UsageError if writing `outputs` would replace one of `inputs`, or a file of another kind. */
export async function checkOutputs(
  outputs: readonly OutputFile[],
  inputs: readonly (string | undefined)[],
): Promise<void> {
  const { checkOutputFiles } = await import('../platform/node/index.ts')
  checkUsage(() => checkOutputFiles(outputs, inputs))
}

export const formatExamples = (...commandLines: string[]): string =>
  ['\nExamples:', ...commandLines.map((commandLine) => `  facespace ${commandLine}`)].join('\n')

export function parseCount(text: string): number {
  if (!/^0*[1-9]\d*$/.test(text)) throw new InvalidArgumentError('Give a whole number from 1 up.')
  return Number(text)
}

export function parseCounts(text: string): number[] {
  if (!/^\d+(, ?\d+)*$/.test(text)) throw new InvalidArgumentError('Give whole numbers, such as 5,20,50.')
  return text.split(',').map(Number)
}

export function parseNumber(text: string): number {
  if (text.trim() === '' || !Number.isFinite(Number(text))) throw new InvalidArgumentError('Give a number.')
  return Number(text)
}

/** Parses a rate in (0, 1], written as 0.01 or as 1%. */
export function parseRate(text: string): number {
  const [, digits, sign] = /^\s*(.*?)\s*(%?)\s*$/s.exec(text)!
  const rate = Number(digits) / (sign ? 100 : 1)
  if (rate > 0 && rate <= 1) return rate
  throw new InvalidArgumentError(
    'Give a share above 0 and at most 1, such as 0.01, or a percentage, such as 1%.',
  )
}

export function parseSize(text: string): Size {
  const match = /^(\d+)[x×](\d+)$/i.exec(text)
  if (!match) throw new InvalidArgumentError('Give a width and a height, such as 92x112.')
  return { width: Number(match[1]), height: Number(match[2]) }
}

export function parsePattern(text: string): RegExp {
  try {
    return new RegExp(text)
  } catch (error) {
    throw new InvalidArgumentError(`${(error as Error).message}.`)
  }
}

export const addMatchOptions = (command: Command): Command =>
  command
    .option('--match <rule>', 'nearest (picture), k-nearest, or mean (of each person)')
    .option('--neighbours <k>', 'how many pictures vote under k-nearest (default: 3)', parseCount)

/** Adds `--output` as a hidden alias, if `command` has `--out`. */
export function addOutputAlias(command: Command): void {
  if (!command.options.some(({ long }) => long === '--out')) return
  command
    .addOption(new Option('--output <path>').hideHelp())
    .on('option:output', (path: string) => command.setOptionValue('out', path))
}

/** A hidden `--cropped` with no effect, for commands whose model already records that setting. */
export const createIgnoredCroppedOption = (): Option => new Option('--cropped').hideHelp()
