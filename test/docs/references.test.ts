import { existsSync } from 'node:fs'
import { posix } from 'node:path'
import { describe, expect, it } from 'vitest'
import { repositoryRoot } from '../support/user-project.ts'
import { runCli } from './example-project.ts'
import { findHeadings, type Page, pages, readPage, stripCodeBlocks } from './pages.ts'

const findMatches = (text: string, pattern: RegExp): string[] => text.match(pattern) ?? []

const fileExists = (path: string) => existsSync(posix.join(repositoryRoot, path))

/** Returns the anchors that GitHub generates for the headings of the page at `path`. */
const getAnchors = (path: string) =>
  findHeadings(readPage(path).text).map((heading) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  )

/** Returns the relative links of `page`, with each `target` relative to the repository root. */
const findLinks = (page: Page) =>
  findMatches(stripCodeBlocks(page.text), /(?<=\]\()(?!https:)[^)]+/g).map((link) => {
    const [path, anchor] = link.split('#')
    return { target: path ? posix.join(posix.dirname(page.path), path) : page.path, anchor }
  })

describe.each([...pages, readPage('CHANGELOG.md'), readPage('THIRD-PARTY-NOTICES.md')])('$path', (page) => {
  it('links only to files and headings that exist', () => {
    const brokenLinks = findLinks(page).filter(
      ({ target, anchor }) => !fileExists(target) || (anchor && !getAnchors(target).includes(anchor)),
    )
    expect(brokenLinks).toEqual([])
  })

  it('names only source files and npm scripts that exist', () => {
    const { scripts } = JSON.parse(readPage('package.json').text)
    const paths = findMatches(page.text, /(?<=[` ])(src|web|test|scripts)\/[\w./-]+/g)
    expect(paths.filter((path) => !fileExists(path))).toEqual([])
    expect(findMatches(page.text, /(?<=npm run )\w[\w-]*/g).filter((name) => !scripts[name])).toEqual([])
  })
})

it('reaches every page by links from the README', () => {
  const reachedPaths = new Set(['README.md'])
  for (const path of reachedPaths) {
    const page = pages.find((candidate) => candidate.path === path)
    for (const { target } of page ? findLinks(page) : []) reachedPaths.add(target)
  }
  expect(pages.map(({ path }) => path).filter((path) => !reachedPaths.has(path))).toEqual([])
})

/** Returns the command `words` and all its subcommands, each with the options that its `--help` lists. */
async function listCommands(words: string[]): Promise<{ name: string; options: string[] }[]> {
  const help = await runCli([...words, '--help'])
  const commandSection = /^Commands:\n(.*?)(\n\n|$(?!\n))/ms.exec(help)?.[1] ?? ''
  const commands = [{ name: words.join(' '), options: findMatches(help, /(?<=^ {2}(-\w, )?)--[\w-]+/gm) }]
  for (const word of findMatches(commandSection, /(?<=^ {2})(?!help)[\w-]+/gm))
    commands.push(...(await listCommands([...words, word])))
  return commands
}

it('documents every command and option, and no option that does not exist', async () => {
  const commands = await listCommands([])
  const names = commands.map(({ name }) => name)
  const options = new Set(commands.flatMap((command) => command.options))
  const userManual = pages
    .filter(({ path }) => /^docs\/(guides|reference|entry)\//.test(path))
    .map(({ text }) => text)
    .join('\n')
  const documentedOptions = new Set(findMatches(userManual, /(?<!systemctl enable )--[a-z][\w-]*/g))
  expect(names).toContain('audit verify')
  expect(names.filter((name) => !userManual.includes(`facespace ${name}`))).toEqual([])
  expect([...documentedOptions].toSorted()).toEqual([...options].toSorted())
})
