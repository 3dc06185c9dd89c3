import type { Command } from 'commander'
import { formatExamples } from '../arguments.ts'
import { EXIT_CODE, printResult } from '../output.ts'
import { addSiteOptions, type SiteFlags, withSite } from '../site.ts'

export function addAuditCommand(program: Command): Command {
  const audit = program.command('audit').description("check an entry site's audit log: audit verify")
  return addSiteOptions(audit.command('verify'))
    .description('check that no event was changed, removed or added')
    .addHelpText('after', formatExamples('audit verify --data /var/lib/facespace'))
    .action(runAuditVerify)
}

async function runAuditVerify(flags: SiteFlags): Promise<void> {
  const { verifyAudit } = await import('../../access-control/index.ts')
  const result = await withSite(flags, verifyAudit)
  printResult(flags, result, [
    result.message,
    ...result.problems.map(({ seq, message }) => `  Event ${seq}: ${message}`),
    `Newest event: ${result.head.seq}, signed ${result.head.mac}`,
  ])
  if (!result.intact) process.exitCode = EXIT_CODE.invalidInput
}
