import { globSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, it } from 'vitest'
import { defineCommonChecks } from './common-checks.ts'
import { createGitUrl, root } from './install.ts'

/** The built files of the package in `directory`, without the content hashes of their names. */
const listBuiltFiles = (directory: string) =>
  globSync('{assets,dist}/**/*.*', { cwd: directory })
    .filter((path) => !path.endsWith('.stamp'))
    .map((path) => path.replace(/-[A-Z\d]{8}\./, '.'))
    .toSorted()

describe('facespace installed from a git URL', () => {
  const project = defineCommonChecks(createGitUrl)

  // The compiler and bundler checks of tarball.check.ts therefore need not run again.
  it('contains the same built files as the checkout', () => {
    expect(listBuiltFiles(join(project, 'node_modules/facespace'))).toEqual(listBuiltFiles(root))
  })
})
