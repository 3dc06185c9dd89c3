import type { Command } from 'commander'
import { formatExamples } from '../arguments.ts'
import { printResult } from '../output.ts'
import { addSiteOptions, type SiteFlags, withSite } from '../site.ts'

export function addResetPasswordCommand(program: Command): Command {
  return addSiteOptions(program.command('reset-password'))
    .description("give an entry site's account a new, random password")
    .argument('<username>', 'whose password was lost')
    .addHelpText('after', formatExamples('reset-password admin --data /var/lib/facespace'))
    .action(runResetPassword)
}

async function runResetPassword(username: string, flags: SiteFlags): Promise<void> {
  const { resetPassword } = await import('../../access-control/index.ts')
  const password = await withSite(flags, (site) => resetPassword(site, username))
  printResult(flags, { username, password }, [
    `The new password of ${username} is ${password}`,
    'Its sessions have ended. Sign in, and change it to one of your own.',
  ])
}
