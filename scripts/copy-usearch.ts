/** Copies USearch into the package. As a dependency, it would run an install script on users' machines. */
import { cpSync, rmSync } from 'node:fs'
import { build } from 'esbuild'

const LICENSE_FILES = {
  usearch: 'LICENSE',
  bindings: 'LICENSE.md',
  'file-uri-to-path': 'LICENSE',
  'node-gyp-build': 'LICENSE',
}

export async function copyUsearch(outputDirectory: string): Promise<void> {
  rmSync(outputDirectory, { recursive: true, force: true })
  cpSync('node_modules/usearch/prebuilds', `${outputDirectory}/prebuilds`, { recursive: true })
  for (const [name, file] of Object.entries(LICENSE_FILES))
    cpSync(`node_modules/${name}/${file}`, `${outputDirectory}/licenses/${name}.txt`)
  await build({
    entryPoints: ['node_modules/usearch/javascript/dist/cjs/usearch.js'],
    outfile: `${outputDirectory}/usearch.cjs`,
    bundle: true,
    platform: 'node',
    logLevel: 'error',
  })
}
