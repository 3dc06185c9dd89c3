/** The manual's pages, current and released, and the code blocks in them. */
import { spawnSync } from 'node:child_process'
import { globSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { repositoryRoot } from '../support/user-project.ts'

export interface Page {
  readonly path: string
  readonly text: string
}

/** The commands on these pages use the site that the earlier ones create, so they come last and in this order. */
const ENTRY_PAGE_ORDER = ['getting-started', 'accounts', 'deployment', 'backup', 'log', 'postgresql'].map(
  (name) => `docs/entry/${name}.md`,
)

/** Version 0.1.0. Programs that follow its user manual must keep working. */
const RELEASE_COMMIT = '6d55407'
const RELEASED_PATHS = [
  'README.md',
  ...['library', 'command', 'methods', 'entry'].map((name) => `docs/${name}.md`),
]

export const readPage = (path: string): Page => ({
  path,
  text: readFileSync(join(repositoryRoot, path), 'utf8'),
})

export const pages = ['README.md', ...globSync('docs/**/*.md', { cwd: repositoryRoot }).toSorted()]
  .map((path) => path.replaceAll('\\', '/'))
  .toSorted((a, b) => ENTRY_PAGE_ORDER.indexOf(a) - ENTRY_PAGE_ORDER.indexOf(b))
  .map(readPage)

/** Returns the released manual, or undefined if the git history does not contain `RELEASE_COMMIT`. */
export function readReleasedPages(): Page[] | undefined {
  const runGit = (...args: string[]) => spawnSync('git', args, { cwd: repositoryRoot, encoding: 'utf8' })
  if (runGit('cat-file', '-e', RELEASE_COMMIT).status !== 0) return undefined
  return RELEASED_PATHS.map((path) => ({ path, text: runGit('show', `${RELEASE_COMMIT}:${path}`).stdout }))
}

export const stripCodeBlocks = (text: string) => text.replace(/^```.*?^```$/gms, '')

export const findHeadings = (text: string): string[] => stripCodeBlocks(text).match(/(?<=^#+ ).*/gm) ?? []

/** Returns the blocks in `language`. Each is named by the heading above it and its line number. */
export function findCodeBlocks({ text }: Page, language: string) {
  const blocks = text.matchAll(new RegExp(`^\`\`\`${language}\n(.*?)^\`\`\`$`, 'gms'))
  return Array.from(blocks, ({ 1: code, index }) => {
    const textBefore = text.slice(0, index)
    return { name: `${findHeadings(textBefore).at(-1)} (line ${textBefore.split('\n').length})`, code }
  })
}
