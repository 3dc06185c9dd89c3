import { Command } from 'commander'

const command = new Command('npm run bench|accuracy --')
  .description(
    'Measures facespace beside its peers, and prints Markdown: times for bench, and rates for accuracy.',
  )
  .argument('[words...]', 'run only the cases whose suite and name hold all these words, such as: pca orl')
  .option('--quick', 'time briefly, and leave out what takes many seconds for one run, such as ml-pca', false)
  .option('--list', 'name the cases and run none', false)
  .option('--data <directory>', 'the directory of the public data sets', '../shared/data')
  .addHelpText('after', '\nFACESPACE_PYTHON names the Python that has the peers. The default is python3.')
  .parse()

export const options = {
  ...command.opts<{ quick: boolean; list: boolean; data: string }>(),
  words: command.args.flatMap((words) => words.toLowerCase().split(/\s+/)),
  python: process.env.FACESPACE_PYTHON || 'python3',
}
