import type { Command } from 'commander'
import { formatExamples } from '../arguments.ts'
import { printResult } from '../output.ts'
import { addSiteOptions, type SiteFlags, withSite } from '../site.ts'

export function addResetTotpCommand(program: Command): Command {
  return addSiteOptions(program.command('reset-totp'))
    .description("remove the authenticator of an entry site's account")
    .argument('<username>', 'whose authenticator was lost')
    .addHelpText('after', formatExamples('reset-totp admin --data /var/lib/facespace'))
    .action(runResetTotp)
}

async function runResetTotp(username: string, flags: SiteFlags): Promise<void> {
  const { resetTotp } = await import('../../access-control/index.ts')
  await withSite(flags, (site) => resetTotp(site, username))
  printResult(flags, { username }, [
    `${username} now signs in with a password alone.`,
    'Its sessions have ended. Sign in, and add a new authenticator.',
  ])
}
