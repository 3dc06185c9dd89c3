/** Options shared by the commands that operate on an access control site. */
import type { Command } from 'commander'
import type { Site } from '../access-control/index.ts'
import type { OutputOptions } from './output.ts'

export interface SiteFlags extends OutputOptions {
  readonly data: string
  readonly keyFile?: string
  readonly database?: string
}

export const addSiteOptions = (command: Command): Command =>
  command
    .option('--data <folder>', "where the site's database is kept", 'facespace-data')
    .option('--database <url>', 'a postgres:// address, in place of SQLite in that folder')
    .option('--key-file <file>', "the site's key (default: site.key in that folder)")

/** Opens an existing site, runs `task`, and closes the site. Its server may be running. */
export async function withSite<T>(
  { data, keyFile, database }: SiteFlags,
  task: (site: Site) => Promise<T>,
): Promise<T> {
  const { openSite } = await import('../access-control/index.ts')
  await using site = await openSite({ data, keyFile, database, create: false })
  return await task(site)
}
