import type { Command } from 'commander'
import { formatExamples } from '../arguments.ts'
import { addAddressOptions, type AddressFlags, readAddressOptions, waitForStopSignal } from '../listening.ts'
import { printNote, printResult } from '../output.ts'
import { addSiteOptions, type SiteFlags } from '../site.ts'

export function addServeCommand(program: Command): Command {
  return addAddressOptions(addSiteOptions(program.command('serve')), 8080)
    .description('run the entry system: its pages, its API and its locks')
    .addHelpText(
      'after',
      formatExamples(
        'serve',
        'serve --database postgres://doors@localhost/doors',
        'serve --host 0.0.0.0 --port 8443 --tls-cert doors.crt --tls-key doors.key',
        'serve --public-url https://doors.example.org --trust-proxy',
      ),
    )
    .action(runServe)
}

async function runServe(flags: SiteFlags & AddressFlags): Promise<void> {
  const { data, keyFile, database, publicUrl } = flags
  const address = await readAddressOptions(flags)
  const { startServer } = await import('../../server/index.ts')
  const stopped = waitForStopSignal()
  const { openSite } = await import('../../access-control/index.ts')
  const site = await openSite({ data, keyFile, database })
  const server = await startServer({ ...address, site, data }).catch(async (error: unknown) => {
    await site.close()
    throw error
  })
  const { url, setupUrl = null } = server
  printResult(flags, { url, port: server.port, data, setupUrl }, [
    `Listening on ${url}`,
    `The site's data is in ${database === undefined ? data : 'PostgreSQL'}`,
    ...(setupUrl
      ? ['', 'There is no administrator yet. This link creates one, and works once:', setupUrl]
      : [`Sign in at ${publicUrl?.replace(/\/$/, '') ?? url}/admin/`]),
  ])
  await stopped
  printNote('Stopping.')
  await server.close().finally(site.close)
}
