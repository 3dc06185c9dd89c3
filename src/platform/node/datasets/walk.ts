import { readdirSync, realpathSync } from 'node:fs'
import { join, posix, sep } from 'node:path'
import { type DirectoryEntry, HIDDEN_NAME } from '../../../datasets/index.ts'
import { hasImageExtension } from '../../../image/index.ts'
import { tryStat, wrapReadError } from '../files.ts'
import { decodePath, encodePath } from '../path-encoding.ts'

/**
 * Yields the entries under `root`, following symbolic links. `fs.glob` is not used because it omits
 * unreadable directories, empty ones and link cycles, which users must be told about.
 */
export function* walkDirectory(root: string): Generator<DirectoryEntry> {
  const links: { path: string; realParent: string }[] = []
  const visited = new Set<string>()
  const resolveLinks = (path: string): string =>
    wrapReadError(path, () => decodePath(realpathSync.native(encodePath(path), 'buffer')))

  function* visit(parent: string, realParent: string): Generator<DirectoryEntry> {
    if (visited.has(realParent))
      return yield { path: parent, skipReason: 'a link to a folder that is already listed' }
    visited.add(realParent)
    const directory = join(root, parent)
    const entries = wrapReadError(directory, () =>
      readdirSync(encodePath(directory), { withFileTypes: true, encoding: 'buffer' }),
    )
    if (entries.length === 0) yield { path: parent, skipReason: 'an empty folder' }
    for (const entry of entries) {
      const name = decodePath(entry.name)
      const path = posix.join(parent, name)
      const stats = entry.isSymbolicLink() ? tryStat(join(root, path)) : entry
      if (stats?.isFile() || HIDDEN_NAME.test(name)) yield { path }
      else if (entry.isDirectory()) yield* visit(path, join(realParent, name))
      else if (stats?.isDirectory()) links.push({ path, realParent })
      else if (stats) yield { path, skipReason: 'not an ordinary file' }
      // A broken link with an image extension is not skipped, so that reading it reports an error.
      else yield { path, skipReason: hasImageExtension(path) ? undefined : 'a broken link' }
    }
  }

  const realRoot = resolveLinks(root)
  yield* visit('', realRoot)
  // Links are visited last, so that a directory reachable both ways is listed under its real name.
  for (const { path, realParent } of links) {
    const target = resolveLinks(join(root, path))
    const isCycle = [realParent, realRoot].some((inner) => join(inner, sep).startsWith(join(target, sep)))
    if (isCycle) yield { path, skipReason: 'a link to a folder above it' }
    else yield* visit(path, target)
  }
}
