import type { Command } from 'commander'
import { formatExamples, UsageError } from '../arguments.ts'
import { formatCount, printNote, printResult } from '../output.ts'
import { addSiteOptions, type SiteFlags } from '../site.ts'

export function addMoveCommand(program: Command): Command {
  return addSiteOptions(program.command('move'))
    .description('move a stopped entry site from SQLite to PostgreSQL')
    .addHelpText(
      'after',
      formatExamples('move --data /var/lib/facespace --database postgres://doors@localhost/doors'),
    )
    .action(runMove)
}

async function runMove(flags: SiteFlags): Promise<void> {
  const { data, keyFile, database } = flags
  if (database === undefined) throw new UsageError('Give an empty PostgreSQL database with --database.')
  const { moveSite } = await import('../../access-control/index.ts')
  const result = await moveSite({ data, keyFile, database })
  printResult(flags, result, [
    `Moved ${formatCount(result.people, 'person', 'people')} and ${formatCount(result.audit.events, 'audit event')}, and compared every row.`,
  ])
  for (const line of result.notes) printNote(line)
}
