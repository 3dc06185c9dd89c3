/**
 * Checks that each layer imports only from the layers listed before it, and only through their `index.ts`.
 * The optional argument is the project directory.
 */
import { existsSync, globSync, readFileSync } from 'node:fs'
import { isBuiltin } from 'node:module'
import { join, posix, resolve, sep } from 'node:path'
import { build } from 'esbuild'
import { indexImportsPlugin } from './resolve-index-imports.ts'

interface Layer {
  /** A directory, or the single file of a package entry point. */
  readonly path: string
  /**
   * `standalone` runs in browsers and imports no package; `portable` runs in browsers; `node` needs Node.js; in `mixed`,
   * only the files that the browser entry point reaches must run in browsers.
   */
  readonly environment: 'standalone' | 'portable' | 'mixed' | 'node'
}

interface Import {
  readonly specifier: string
  readonly isTypeOnly: boolean
}

const LAYERS: readonly Layer[] = [
  { path: 'src/core', environment: 'standalone' },
  { path: 'src/linalg', environment: 'standalone' },
  { path: 'src/subspace', environment: 'standalone' },
  { path: 'src/subspace.ts', environment: 'standalone' },
  { path: 'src/image', environment: 'portable' },
  { path: 'src/datasets', environment: 'portable' },
  { path: 'src/face', environment: 'portable' },
  { path: 'src/recognition', environment: 'portable' },
  { path: 'src/evaluation', environment: 'portable' },
  { path: 'src/platform/browser', environment: 'portable' },
  { path: 'src/platform/node', environment: 'node' },
  { path: 'src/workflows', environment: 'mixed' },
  { path: 'src/browser.ts', environment: 'portable' },
  { path: 'src/database', environment: 'node' },
  { path: 'src/album', environment: 'node' },
  { path: 'src/collections', environment: 'node' },
  { path: 'src/access-control', environment: 'node' },
  { path: 'src/server', environment: 'node' },
  { path: 'src/index.ts', environment: 'node' },
  { path: 'src/cli', environment: 'node' },
  { path: 'web', environment: 'portable' },
]

const root = process.argv[2] ?? '.'

function getLayerIndex(file: string): number {
  return LAYERS.findIndex(({ path }) => `${file}/`.startsWith(`${path}/`))
}

async function listSpecifiers(file: string, contents: string): Promise<string[]> {
  const { metafile } = await build({
    stdin: { contents, sourcefile: file, loader: file.endsWith('x') ? 'tsx' : 'ts' },
    tsconfigRaw: { compilerOptions: { verbatimModuleSyntax: true } },
    bundle: true,
    external: ['*'],
    format: 'esm',
    metafile: true,
    write: false,
    logLevel: 'error',
  })
  return Object.values(metafile.inputs).flatMap(({ imports }) => imports.map(({ path }) => path))
}

async function listImports(file: string): Promise<Import[]> {
  const contents = readFileSync(join(root, file), 'utf8')
  const valueSpecifiers = await listSpecifiers(file, contents)
  // esbuild skips `import type` statements, so a second pass reads them without the keyword.
  const allSpecifiers = await listSpecifiers(
    file,
    contents.replace(/^(import|export) type (?=[{*]|\w+ from )/gm, '$1 '),
  )
  return allSpecifiers.map((specifier) => ({ specifier, isTypeOnly: !valueSpecifiers.includes(specifier) }))
}

/** Returns the reason why `file` may not have this import, if there is one. */
function validateImport(file: string, { specifier, isTypeOnly }: Import): string | undefined {
  const layerIndex = getLayerIndex(file)
  const { environment } = LAYERS[layerIndex]
  const mayUseNode = environment === 'node' || environment === 'mixed'
  if (!specifier.startsWith('.')) {
    if (mayUseNode) return undefined
    if (isBuiltin(specifier)) return 'but its layer must run in a browser'
    return environment === 'standalone' ? 'but its layer must load no dependency' : undefined
  }
  const target = posix.join(posix.dirname(file), specifier)
  const targetIndex = getLayerIndex(target)
  if (target === 'package.json' || targetIndex === layerIndex) return undefined
  if (targetIndex < 0) return 'which is in no layer'
  if (targetIndex > layerIndex) return 'which is in a layer below it'
  const targetLayer = LAYERS[targetIndex]
  if (!mayUseNode && targetLayer.environment === 'node' && !isTypeOnly) {
    return 'which needs Node.js, so only its types may be imported'
  }
  const entryFile = targetLayer.path.endsWith('.ts') ? targetLayer.path : `${targetLayer.path}/index.ts`
  return target === entryFile ? undefined : `instead of ${entryFile}`
}

async function findViolations(file: string): Promise<string[]> {
  if (getLayerIndex(file) < 0) {
    return [`${file} is in no layer. Move it, or add its directory to scripts/check-layers.ts.`]
  }
  return (await listImports(file)).flatMap((item) => {
    const reason = validateImport(file, item)
    return reason ? [`${file} imports "${item.specifier}", ${reason}.`] : []
  })
}

/** Reports each file outside Node's layers that the browser entry point reaches, and that imports Node.js code. */
async function findNodeImportsInBrowser(): Promise<string[]> {
  if (!existsSync(join(root, 'src/browser.ts'))) return []
  const { metafile } = await build({
    absWorkingDir: resolve(root),
    entryPoints: ['src/browser.ts'],
    bundle: true,
    format: 'esm',
    packages: 'external',
    external: ['*.generated.ts'],
    plugins: [indexImportsPlugin],
    metafile: true,
    write: false,
    logLevel: 'error',
  })
  const needsNode = (path: string): boolean =>
    isBuiltin(path) || LAYERS[getLayerIndex(path)]?.environment === 'node'
  return Object.entries(metafile.inputs).flatMap(([file, { imports }]) =>
    imports
      .filter(({ path }) => needsNode(path) && !needsNode(file))
      .map(
        ({ path }) =>
          `${file} imports "${path}", but src/browser.ts reaches it. Use src/workflows/platform.ts.`,
      ),
  )
}

// Kernels are AssemblyScript, and compile to a module with no JavaScript imports.
const files = globSync('{src,web}/**/*.{ts,tsx,mts,cts,js,jsx,mjs,cjs}', {
  cwd: root,
  exclude: ['**/kernels'],
})
const violations = (await Promise.all(files.map((file) => findViolations(file.replaceAll(sep, '/'))))).flat()
violations.push(...(await findNodeImportsInBrowser()))
if (violations.length > 0) {
  console.error(violations.join('\n'))
  process.exitCode = 1
} else {
  console.log(`All ${files.length} source files keep to their layers.`)
}
