import { execFileSync } from 'node:child_process'
import { globSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs'
import { build, transform } from 'esbuild'
import { minify } from 'rolldown/utils'
import { buildBrowserLibrary } from './build-browser-library.ts'
import { buildWeb } from './build-web.ts'
import { indexImportsPlugin, resolveDeclarationImports } from './resolve-index-imports.ts'

/** Bundles the package's entry points and pages into `outputDirectory`, with their type declarations. */
export async function buildPackage(outputDirectory: string): Promise<void> {
  // A running server loads files lazily, so the new build replaces the old one only when it is complete.
  const stagingDirectory = `${outputDirectory}.partial`
  rmSync(stagingDirectory, { recursive: true, force: true })
  const { metafile } = await build({
    entryPoints: {
      index: 'src/index.ts',
      subspace: 'src/subspace.ts',
      cli: 'src/cli/main.ts',
    },
    outdir: stagingDirectory,
    bundle: true,
    splitting: true,
    // Code is split by which entries reach it. Having all of them reach the whole subspace library keeps it in one
    // chunk, which loads quickly and gives `facespace` and `facespace/subspace` the same classes and threads.
    inject: ['src/subspace.ts'],
    format: 'esm',
    platform: 'node',
    target: 'node26',
    packages: 'external',
    plugins: [indexImportsPlugin],
    logLevel: 'warning',
    metafile: true,
  })
  // Pages may load the subspace chunk without a bundler. Function and class names are kept, for stack traces.
  const [chunkPath] = Object.entries(metafile.outputs).find(
    ([, { inputs }]) => 'src/subspace/pca.ts' in inputs,
  )!
  const { code } = await minify(chunkPath, readFileSync(chunkPath, 'utf8'), {
    module: true,
    compress: false,
    mangle: { toplevel: false, keepNames: true },
  })
  // Node.js prints the whole source line of an uncaught error.
  writeFileSync(chunkPath, (await transform(code, { minifyWhitespace: true, lineLimit: 300 })).code)
  await buildBrowserLibrary(`${stagingDirectory}/browser`)
  await buildWeb(`${stagingDirectory}/web`)
  execFileSync(
    process.execPath,
    ['node_modules/typescript/bin/tsc', '-p', 'tsconfig.build.json', '--outDir', `${stagingDirectory}/types`],
    { stdio: 'inherit' },
  )
  for (const name of globSync('**/*.d.ts', { cwd: `${stagingDirectory}/types` })) {
    const path = `${stagingDirectory}/types/${name}`
    writeFileSync(path, resolveDeclarationImports(readFileSync(path, 'utf8'), `src/${name}`))
  }
  rmSync(outputDirectory, { recursive: true, force: true })
  renameSync(stagingDirectory, outputDirectory)
}
