/** Extracts a page's examples in a form that can be run. */
import { execFileSync } from 'node:child_process'
import { transformSync } from 'esbuild'
import { findCodeBlocks, type Page } from './pages.ts'

export interface Example {
  readonly kind: 'program' | 'command' | 'roster'
  readonly name: string
  /** JavaScript without comments, the arguments of `facespace` separated by newlines, or CSV. */
  readonly source: string
  /** For a program, the JavaScript literals after each `// =>`. */
  readonly expectedValues?: string[]
}

const PRELUDE = `
const $values = []
const $replacer = (_, value) => (ArrayBuffer.isView(value) ? Array.from(value) : value)
const $record = (value) => $values.push(JSON.stringify(value, $replacer))
`

/**
 * Each `ts` block is a whole program, in which `expression // => value` states a result, with or without `console.log`.
 * The transformed program prints the actual results as a JSON array on its last line.
 */
function findPrograms(page: Page): Example[] {
  return findCodeBlocks(page, 'ts').map(({ name, code }) => {
    const expectedValues: string[] = []
    const body = code.replace(/^(?:console\.log)?(.+?) +\/\/ => (.+)$/gm, (_, expression, value) => {
      expectedValues.push(value)
      return `;$record(${expression});`
    })
    const program = `${PRELUDE}${body}\nconsole.log('\\n[' + $values + ']')`
    return { kind: 'program', name, source: transformSync(program, { loader: 'ts' }).code, expectedValues }
  })
}

/** Finds the `facespace` commands in `sh` blocks and in systemd units, split into arguments by a shell. */
function findCommands(page: Page): Example[] {
  const shellLines = findCodeBlocks(page, 'sh').flatMap(
    ({ code }) => code.replaceAll('\\\n', '').match(/(?<=^(npx )?facespace ).*/gm) ?? [],
  )
  const serviceLines = findCodeBlocks(page, 'ini').map(({ code }) =>
    /^ExecStart=\S+ (.*)/m.exec(code)![1].replace('/var/lib/facespace', 'service'),
  )
  return [...shellLines, ...serviceLines].map((line) => {
    const source = execFileSync('sh', ['-c', `printf '%s\\n' ${line}`], { encoding: 'utf8' }).trimEnd()
    return { kind: 'command', name: `facespace ${source.replaceAll('\n', ' ')}`, source }
  })
}

export const findExamples = (page: Page): Example[] => [
  ...findPrograms(page),
  ...findCommands(page),
  ...findCodeBlocks(page, 'csv').map(({ name, code }): Example => ({ kind: 'roster', name, source: code })),
]

/** Rounds the numbers in `actual` to the most decimals in the literal `expected`. If it has none, nothing is rounded. */
export function roundToExpected(actual: unknown, expected: string): unknown {
  const decimals = Math.max(0, ...Array.from(expected.matchAll(/\d\.(\d+)/g), (match) => match[1].length))
  return JSON.parse(JSON.stringify(actual), (_, value) =>
    typeof value === 'number' && decimals > 0 ? Number(value.toFixed(decimals)) + 0 : value,
  )
}
