import { rmSync } from 'node:fs'
import { build } from 'esbuild'
import { indexImportsPlugin } from './resolve-index-imports.ts'

/** Bundles what an app's bundler gets for `facespace` and `facespace/subspace`. */
export async function buildBrowserLibrary(outdir: string): Promise<void> {
  await build({
    entryPoints: {
      index: 'src/browser.ts',
      subspace: 'src/subspace.ts',
      // A second entry with the same code moves that code to a chunk. index.js then only re-exports, and a bundler
      // drops the whole chunk from an app that uses none of it, because `sideEffects` in package.json omits this directory.
      'chunk-boundary': 'src/browser.ts',
    },
    outdir,
    bundle: true,
    splitting: true,
    format: 'esm',
    platform: 'browser',
    packages: 'external',
    plugins: [indexImportsPlugin],
    logLevel: 'warning',
  })
  rmSync(`${outdir}/chunk-boundary.js`)
}
