/**
 * Published splits of a data set, such as Deng Cai's: MATLAB files with the 1-based vectors `trainIdx` and
 * `testIdx`.
 */
import { readdir } from 'node:fs/promises'
import { join } from 'node:path'
import { InputError, quote } from '../../../core/index.ts'
import type { Split } from '../../../evaluation/index.ts'
import { tryStat } from '../files.ts'
import { readMat } from './mat.ts'

async function listMatFiles(directory: string): Promise<string[]> {
  const { compare } = new Intl.Collator('en', { numeric: true })
  const names = await readdir(directory).catch(({ code }: NodeJS.ErrnoException) => {
    throw new InputError(`Cannot list ${quote(directory)} (${code}). Check that you may read it.`)
  })
  const paths = names
    .filter((name) => !name.startsWith('.'))
    .toSorted(compare)
    .map((name) => join(directory, name))
  const files = paths.filter((path) => /\.mat$/i.test(path))
  if (files.length > 0) return files
  const subdirectory = paths.find((path) => tryStat(path)?.isDirectory())
  const advice = subdirectory
    ? `Give one of its folders, such as ${quote(subdirectory)}.`
    : 'Give files with "trainIdx" and "testIdx".'
  throw new InputError(`${quote(directory)} holds no .mat file. ${advice}`)
}

async function readSplit(path: string, sampleCount: number): Promise<Split<number>> {
  const matrices = await readMat(path)
  const seen = new Set<number>()
  const [training, test] = ['trainIdx', 'testIdx'].map((name) => {
    const { data = [], rows = 0, cols = 0 } = matrices.get(name) ?? {}
    if (Math.min(rows, cols) !== 1) {
      throw new InputError(
        `${quote(path)} has no list "${name}". Save "trainIdx" and "testIdx", each as one row or column of picture numbers.`,
      )
    }
    return Array.from(data, (sampleNumber) => {
      const messagePrefix = `${quote(path)}: "${name}" has ${sampleNumber}`
      if (!(Number.isInteger(sampleNumber) && sampleNumber >= 1 && sampleNumber <= sampleCount)) {
        throw new InputError(
          `${messagePrefix}, but the pictures are numbered from 1 to ${sampleCount}. Give the data set that this split was made for.`,
        )
      }
      if (seen.has(sampleNumber))
        throw new InputError(
          `${messagePrefix}, which is listed already. Give each picture once, on one side.`,
        )
      seen.add(sampleNumber)
      return sampleNumber - 1
    })
  })
  return { training, test }
}

/**
 * Reads one split file, or a directory of them in natural order, for a data set of `sampleCount` samples. The
 * returned indices are 0-based.
 */
export async function readIndices(path: string, sampleCount: number): Promise<Split<number>[]> {
  const splits: Split<number>[] = []
  for (const file of tryStat(path)?.isDirectory() ? await listMatFiles(path) : [path])
    splits.push(await readSplit(file, sampleCount))
  return splits
}
