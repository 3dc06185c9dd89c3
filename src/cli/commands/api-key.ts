import { type Command, Option } from 'commander'
import type { NewApiKey } from '../../access-control/index.ts'
import { formatExamples, UsageError } from '../arguments.ts'
import { printNote, printResult } from '../output.ts'
import { addSiteOptions, type SiteFlags, withSite } from '../site.ts'

const SYSTEM_ACTOR = { kind: 'system' } as const

export function addApiKeyCommands(program: Command): Command[] {
  const group = program.command('api-key').description("manage a server's API keys: create, list or revoke")
  return [
    addSiteOptions(group.command('create'))
      .description('create a key for one collection of the recognition API, or for a staff role')
      .option('--collection <name>', 'the collection that the key opens, which is created if it is new')
      .addOption(
        new Option('--role <role>', 'the role that the key has in the entry system')
          .choices(['administrator', 'operator', 'auditor'])
          .conflicts('collection'),
      )
      .option('--name <text>', 'what the key is for')
      .addHelpText(
        'after',
        formatExamples(
          'api-key create --collection home',
          'api-key create --role administrator --name roster',
        ),
      )
      .action(runCreate),
    addSiteOptions(group.command('list'))
      .description('list the keys, without their secrets')
      .addHelpText('after', formatExamples('api-key list'))
      .action(runList),
    addSiteOptions(group.command('revoke'))
      .description('revoke a key at once')
      .argument('<id>', 'the id that list prints')
      .addHelpText('after', formatExamples('api-key revoke 0b1f6c1e-6a0c-4c55-9a53-3f1f7f0c2d11'))
      .action(runRevoke),
  ]
}

async function runCreate({ name, role, collection, ...flags }: SiteFlags & NewApiKey): Promise<void> {
  if (role === undefined && collection === undefined) throw new UsageError('Give --collection or --role.')
  const { createApiKey, openSite } = await import('../../access-control/index.ts')
  const { data, keyFile, database } = flags
  // A user of the recognition API may create the key before the server's first start.
  await using site = await openSite({ data, keyFile, database })
  const created = await createApiKey(site, SYSTEM_ACTOR, { name, role, collection })
  printResult(flags, created, [created.key])
  if (!flags.json) printNote('Send this key in the header x-api-key. It is shown only now.')
}

async function runList(flags: SiteFlags): Promise<void> {
  const { listApiKeys } = await import('../../access-control/index.ts')
  const result = await withSite(flags, (site) => listApiKeys(site, SYSTEM_ACTOR))
  const lines = result.items.map(
    ({ id, name, role, collection }) =>
      `${id}  ${name} (${role ? `role ${role}` : `collection ${collection}`})`,
  )
  printResult(flags, result, lines.length > 0 ? lines : ['There are no API keys.'])
}

async function runRevoke(id: string, flags: SiteFlags): Promise<void> {
  const { revokeApiKey } = await import('../../access-control/index.ts')
  await withSite(flags, (site) => revokeApiKey(site, SYSTEM_ACTOR, id))
  printResult(flags, { revoked: id }, [`Revoked ${id}.`])
}
