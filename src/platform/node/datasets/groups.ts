import { dirname, relative, sep } from 'node:path'
import { escapeControlCharacters, InputError, quote } from '../../../core/index.ts'
import { matchPath, type Sample } from '../../../datasets/index.ts'
import { tryStat } from '../files.ts'

/**
 * Each sample's group: the first capture group of `pattern`, or its whole match, in the path relative to the
 * data set's directory.
 */
export function getSampleGroups(datasetPath: string, samples: readonly Sample[], pattern: RegExp): string[] {
  const root = tryStat(datasetPath)?.isDirectory() ? datasetPath : dirname(datasetPath)
  return samples.map(({ name }) => {
    const path = relative(root, name).replaceAll(sep, '/')
    const group = matchPath(path, pattern)
    if (group) return group
    throw new InputError(
      `The group pattern ${escapeControlCharacters(String(pattern))} finds no group in ${quote(path)}. It must match in every path.`,
    )
  })
}
