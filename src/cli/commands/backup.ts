import { type Command, Option } from 'commander'
import type { BackupReport } from '../../access-control/index.ts'
import { formatExamples } from '../arguments.ts'
import { formatCount, printNote, printResult } from '../output.ts'
import { addSiteOptions, type SiteFlags } from '../site.ts'

export function addBackupCommand(program: Command): Command {
  return addSiteOptions(program.command('backup'))
    .description('copy an entry site to one file, even while it runs')
    .argument('<file>', 'a new file, which will not hold the key')
    .addHelpText('after', formatExamples('backup monday.db --data /var/lib/facespace'))
    .action(async (file: string, flags: SiteFlags) => {
      const { backupSite } = await import('../../access-control/index.ts')
      printBackupReport('Wrote', file, flags, await backupSite(flags, file))
    })
}

export function addRestoreCommand(program: Command): Command {
  return addSiteOptions(program.command('restore'))
    .description('replace a stopped entry site by a backup')
    .argument('<file>', 'a file that backup wrote')
    .option('--replaces <url>', 'the PostgreSQL database used until now, whose later erasures are kept')
    .addOption(
      new Option(
        '--old-database-lost',
        'restore although the old database is unreadable: undoes later erasures, and locks every door down',
      ).conflicts('replaces'),
    )
    .option('--restore-access', 'also bring back the rules and memberships removed since the backup')
    .addHelpText('after', formatExamples('restore monday.db --data /var/lib/facespace'))
    .action(async (file: string, flags: SiteFlags) => {
      const { restoreSite } = await import('../../access-control/index.ts')
      printBackupReport('Restored', file, flags, await restoreSite(flags, file))
    })
}

function printBackupReport(verb: string, file: string, flags: SiteFlags, result: BackupReport): void {
  printResult(flags, { file, ...result }, [
    `${verb} ${file}: ${formatCount(result.people, 'person', 'people')} and ${formatCount(result.audit.events, 'audit event')}.`,
  ])
  for (const line of result.notes) printNote(line)
}
