/** Bundles every page under `web` (a directory with an index.html and a main.tsx) into the same directory under `outdir`. */
import { cpSync, existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { build } from 'esbuild'
import { indexImportsPlugin } from './resolve-index-imports.ts'

export async function buildWeb(outdir: string): Promise<void> {
  const pages = ['.', ...readdirSync('web')].filter((page) => existsSync(`web/${page}/index.html`))
  const { metafile } = await build({
    entryPoints: [
      'web/shared/style.css',
      'web/explorer/worker.ts',
      'web/explorer/photos/worker.ts',
      ...pages.map((page) => `web/${page}/main.tsx`),
    ],
    outbase: 'web',
    outdir,
    bundle: true,
    minify: true,
    metafile: true,
    format: 'esm',
    target: ['chrome111', 'firefox115', 'safari16'],
    plugins: [indexImportsPlugin],
    logLevel: 'warning',
  })
  writeFileSync(`${outdir}/licences.txt`, collectLicenses(Object.keys(metafile.inputs)))
  cpSync('web/shared/icon.svg', `${outdir}/shared/icon.svg`)
  for (const page of pages) cpSync(`web/${page}/index.html`, `${outdir}/${page}/index.html`)
}

/** Returns the notice of each package that has code in the bundles, as their licences require. */
function collectLicenses(inputs: readonly string[]): string {
  const directories = new Set(
    inputs.flatMap((input) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(input) ?? []),
  )
  const notices = [...directories].toSorted().map((directory) => {
    const { name, version, license } = JSON.parse(readFileSync(`${directory}/package.json`, 'utf8'))
    const files = readdirSync(directory).filter((file) => /^(licen[cs]e|notice)/i.test(file))
    return [
      `${name} ${version} (${license})`,
      ...files.map((file) => readFileSync(`${directory}/${file}`, 'utf8')),
    ].join('\n\n')
  })
  return notices.join(`\n${'-'.repeat(80)}\n`)
}
