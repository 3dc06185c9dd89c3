import { writeFileSync } from 'node:fs'
import { Command, InvalidArgumentError, Option } from 'commander'
import { fuzz, PARSERS } from '../test/fuzz/fuzz.ts'
import { generateMutant } from '../test/fuzz/trials.ts'

function parseInteger(text: string): number {
  if (!/^\d{1,9}$/.test(text)) throw new InvalidArgumentError('Give a whole number of up to nine digits.')
  return Number(text)
}

const { files, seed, parser, save } = new Command('npm run fuzz --')
  .description('Gives mutated files to each parser, under time and memory limits.')
  .option('--files <N>', 'files for each parser', parseInteger, 100_000)
  .option('--seed <S>', 'the same seed gives the same files', parseInteger, 1)
  .addOption(new Option('--parser <names...>', 'only these parsers').choices(Object.keys(PARSERS)))
  .option(
    '--save <N>',
    'write the file with this number to the current directory, and run nothing',
    parseInteger,
  )
  .parse()
  .opts<{ files: number; seed: number; parser?: string[]; save?: number }>()

for (const name of parser ?? Object.keys(PARSERS)) {
  if (save !== undefined) {
    const targets = await import(new URL(`../test/fuzz/${PARSERS[name]}`, import.meta.url).href)
    writeFileSync(`mutant-${seed}-${save}.${name}`, generateMutant(targets[name], seed, save))
    continue
  }
  try {
    const { read, rejected, failures, examples } = await fuzz({ name, files, seed })
    console.log(`${name}: ${files} files, ${read} read, ${rejected} rejected, ${failures} failures`)
    for (const { file, problem } of examples) console.log(`  file ${file}: ${JSON.stringify(problem)}`)
    if (failures > 0) process.exitCode = 1
  } catch (error) {
    console.log((error as Error).message)
    process.exitCode = 1
  }
}
