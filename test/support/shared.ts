import { existsSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import { fileURLToPath } from 'node:url'

const root = fileURLToPath(new URL('../../../shared/data', import.meta.url))

/** Whether to skip a test because `dependency` is missing. In CI nothing skips, so the test fails instead. */
export const shouldSkipWithout = (dependency: unknown) => !dependency && !process.env.CI

/**
 * The path of the first installed program among `names`. Debian installs servers in /usr/sbin, which is not
 * on a normal user's PATH.
 */
export const findProgram = (...names: string[]) =>
  [...(process.env.PATH ?? '').split(delimiter), '/usr/sbin']
    .flatMap((directory) => names.map((name) => join(directory, name)))
    .find((path) => existsSync(path))

/** For `describe.skipIf(noSharedData)`: the public data sets are not part of the repository. */
export const noSharedData = shouldSkipWithout(existsSync(root))

export const getSharedDataPath = (...parts: string[]) => join(root, ...parts)
