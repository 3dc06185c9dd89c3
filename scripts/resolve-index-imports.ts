/**
 * Rewrites imports of a layer's `index.ts` as imports of the files that declare the names. Code is split by the files
 * that an entry point reaches, so without this a command that needs one function would load its whole layer.
 */
import { readFileSync } from 'node:fs'
import { dirname, join, posix } from 'node:path'
import type { Plugin } from 'esbuild'

const RE_EXPORT = /export (?:type )?\{([^}]*)\} from '([^']+)'/g
const STATIC_IMPORT = /(import|export) \{([^}]*)\} from '(\.[^']*\/index\.ts)'/g
const DYNAMIC_IMPORT = /(const) \{([^}]*)\} =\s+await import\(\s*'(\.[^']*\/index\.ts)',?\s*\)/g

const splitNames = (list: string): string[] => list.split(',').flatMap((name) => name.trim() || [])

/** Maps each name that the file at `indexPath` re-exports to the specifier that it comes from. */
function readReExports(indexPath: string): Map<string, string> {
  const statements = readFileSync(indexPath, 'utf8').matchAll(RE_EXPORT)
  return new Map(statements.flatMap(([, list, source]) => splitNames(list).map((name) => [name, source])))
}

/** Returns `code`, the contents of the file at `path`, with those imports rewritten and its line numbers kept. */
export function resolveIndexImports(code: string, path: string): string {
  const rewrite = (statement: string, keyword: string, list: string, specifier: string): string => {
    const sources = readReExports(join(dirname(path), specifier))
    const names = splitNames(list).filter((name) => !name.startsWith('type '))
    const statements = names.map((name) => {
      const source = sources.get(name.split(/[ :]/)[0])
      const target = source ? `./${posix.join(posix.dirname(specifier), source)}` : specifier
      return keyword === 'const'
        ? `const { ${name} } = await import('${target}');`
        : `${keyword} { ${name} } from '${target}';`
    })
    return statements.join(' ') + statement.replace(/[^\n]/g, '')
  }
  return code.replace(STATIC_IMPORT, rewrite).replace(DYNAMIC_IMPORT, rewrite)
}

const DECLARATION_IMPORT = /((?:import|export)(?: type)?) \{([^}]*)\} from '(\.[^']*\/index\.ts)'/g

/**
 * Does the same for `code`, the declarations of the source file at `path`, and keeps its types. A browser's entry point
 * then reaches no declaration that needs the types of Node.js.
 */
export const resolveDeclarationImports = (code: string, path: string): string =>
  code.replace(DECLARATION_IMPORT, (_, keyword: string, list: string, specifier: string) => {
    const sources = readReExports(join(dirname(path), specifier))
    const statements = splitNames(list).map((item) => {
      const [name] = item.replace(/^type /, '').split(' ')
      const source = sources.get(name) ?? sources.get(`type ${name}`)
      const target = source ? `./${posix.join(posix.dirname(specifier), source)}` : specifier
      return `${keyword} { ${item} } from '${target}'`
    })
    return statements.join(';\n')
  })

export const indexImportsPlugin: Plugin = {
  name: 'resolve-index-imports',
  setup(build) {
    build.onLoad({ filter: /\.tsx?$/ }, ({ path }) => ({
      contents: resolveIndexImports(readFileSync(path, 'utf8'), path),
      loader: 'default',
    }))
  },
}
