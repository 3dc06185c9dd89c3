import { createHash } from 'node:crypto'
import { existsSync, globSync, readFileSync, writeFileSync } from 'node:fs'

/**
 * Runs a build step unless `output` exists and the files that match `inputPatterns` are unchanged since it was built.
 * Their hash is kept in `<output>.stamp`.
 */
export async function buildIfChanged(
  output: string,
  inputPatterns: string[],
  build: (output: string) => Promise<void> | void,
): Promise<void> {
  const hash = createHash('sha256')
  for (const path of globSync(inputPatterns).toSorted()) hash.update(path).update(readFileSync(path))
  const digest = hash.digest('hex')
  const stampPath = `${output}.stamp`
  if (existsSync(output) && existsSync(stampPath) && readFileSync(stampPath, 'utf8') === digest) return
  writeFileSync(stampPath, '')
  await build(output)
  writeFileSync(stampPath, digest)
}
