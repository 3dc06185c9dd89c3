/**
 * `npm run drill`: kills servers, controllers, the database and the broker, and partitions the network, during
 * access attempts. It then checks the records.
 */
import { Command, InvalidArgumentError, Option } from 'commander'
import { noClips } from '../../test/support/clips.ts'
import { computeTotals, formatSummary, listFailures } from './report.ts'
import { type DrillOptions, runDrill } from './run.ts'

const createIntegerParser =
  (min: number, max: number) =>
  (text: string): number => {
    if (/^\d+$/.test(text) && Number(text) >= min && Number(text) <= max) return Number(text)
    throw new InvalidArgumentError(`Expected an integer from ${min} to ${max}.`)
  }

const { seconds, seed, database, json } = new Command('npm run drill --')
  .option('--seconds <n>', 'duration of the fault injection', createIntegerParser(1, 86_400), 30)
  .option(
    '--seed <n>',
    'random seed for the fault times and the attempts',
    createIntegerParser(0, 2 ** 31),
    1,
  )
  .addOption(
    new Option('--database <kind>', 'database to test; both run concurrently')
      .choices(['sqlite', 'postgres', 'both'])
      .default('both'),
  )
  .option('--json', 'print the totals as JSON, and the rest on standard error')
  .parse()
  .opts<{ seconds: number; seed: number; database: DrillOptions['database'] | 'both'; json?: boolean }>()

if (noClips) console.error('No attempts by face: they need ffmpeg and the clips in ../shared/data/video.')
const kinds = database === 'both' ? (['sqlite', 'postgres'] as const) : [database]
const drills = kinds.map((kind) => runDrill({ database: kind, seconds, seed, faces: !noClips }))
// Wait for every drill to clean up, even if another fails.
await Promise.allSettled(drills)
const results = await Promise.all(drills)

const printSummary = json ? console.error : console.log
for (const [i, result] of results.entries()) printSummary(formatSummary(kinds[i], result))
if (json) console.log(JSON.stringify(computeTotals(results)))
else console.table(computeTotals(results))
if (results.flatMap(listFailures).length > 0) process.exitCode = 1
