import type { Command } from 'commander'
import { formatExamples } from '../arguments.ts'
import { type OutputOptions, printResult } from '../output.ts'

export function addExportExplorerCommand(program: Command): Command {
  return program
    .command('export-explorer')
    .description('write the explorer as a static site')
    .argument('<directory>', 'where to write it')
    .addHelpText('after', formatExamples('export-explorer site/'))
    .action(runExportExplorer)
}

async function runExportExplorer(directory: string, flags: OutputOptions): Promise<void> {
  const { exportExplorer } = await import('../../workflows/index.ts')
  const result = await exportExplorer(directory)
  printResult(flags, result, [
    `Wrote the explorer to ${directory}, with the networks ${result.networks.join(', ')}`,
    'Serve that directory from any web server, at any path.',
  ])
}
