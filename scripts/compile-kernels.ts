import { readFileSync, writeFileSync } from 'node:fs'

/** A shorter match costs more to describe than to store. */
const MIN_MATCH_BYTES = 16

/** Greedily encodes `target` as a `BinaryPatch` of `base`. */
export function createPatch(base: Buffer, target: Buffer): number[][] {
  const patch = [[0, 0]]
  for (let index = 0; index < target.length;) {
    const prefix = target.subarray(index, index + MIN_MATCH_BYTES)
    let best = [0, 0]
    for (let start = base.indexOf(prefix); start >= 0; start = base.indexOf(prefix, start + 1)) {
      let length = prefix.length
      while (index + length < target.length && base[start + length] === target[index + length]) length++
      if (length > best[1]) best = [start, length]
    }
    if (best[1] > 0) patch.push(best)
    else patch.at(-1)!.push(target[index])
    index += best[1] || 1
  }
  return patch
}

async function compileTarget(directory: string, target: string): Promise<Buffer> {
  const { main } = await import('assemblyscript/asc')
  let binary = Buffer.of()
  const { error } = await main(
    [`${directory}/index.ts`, '--config', `${directory}/asconfig.json`, '--target', target, '-o', 'out.wasm'],
    { stderr: process.stderr, writeFile: (_name, contents) => void (binary = Buffer.from(contents)) },
  )
  if (error) throw error
  return binary
}

/**
 * Compiles the AssemblyScript in `directory`, with the options in its `asconfig.json`, into a TypeScript module.
 * The module embeds the binary as `wasmHex`, so no bundler or server has to handle a `.wasm` file. Hexadecimal
 * compresses better than base64. Each of the configuration's `targets` is a further build, exported as `<target>Patch`.
 */
export async function compileKernels(directory: string, outputPath: string): Promise<void> {
  const { targets = {} } = JSON.parse(readFileSync(`${directory}/asconfig.json`, 'utf8'))
  const base = await compileTarget(directory, 'release')
  let source = `export const wasmHex: string = '${base.toHex()}'\n`
  for (const target of Object.keys(targets)) {
    const patch = createPatch(base, await compileTarget(directory, target))
    source += `export const ${target}Patch: [number, number, ...number[]][] = ${JSON.stringify(patch)}\n`
  }
  writeFileSync(outputPath, source)
}
