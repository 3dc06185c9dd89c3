/** Alarms about the machine that runs a server. */
import { statfs } from 'node:fs/promises'
import { hostname } from 'node:os'
import { reportCondition } from '../alarms/alarms.ts'
import type { Site } from '../context.ts'

const MIB = 2 ** 20
const DAY_MS = 86_400_000
const MIN_FREE_BYTES = 500 * MIB
/** The alarm clears only above this, so that it does not flap around the limit. */
const RECOVERED_FREE_BYTES = 600 * MIB
const MIN_CERTIFICATE_MS = 14 * DAY_MS

export interface ServerResources {
  /** The data directory, whose file system is watched. */
  readonly directory?: string
  readonly certificate?: { readonly validFromDate: Date; readonly validToDate: Date }
}

export async function reportFreeSpace(
  site: Site,
  freeBytes: number,
  host: string = hostname(),
): Promise<void> {
  if (freeBytes >= MIN_FREE_BYTES && freeBytes < RECOVERED_FREE_BYTES) return
  const detail = `${host} has ${Math.floor(freeBytes / MIB)} MiB free for its data. Doors deny once the log cannot be written.`
  await reportCondition(site, { kind: 'disk-low', subject: host, detail }, freeBytes < MIN_FREE_BYTES)
}

/**
 * Clears the alarms of other hosts, because a replaced server, such as a container, never clears its own. One that
 * still runs raises them again at its next check. Call it at startup.
 */
export async function clearOtherServersAlarms(site: Site): Promise<void> {
  const alarms = await site.db
    .selectFrom('alarms')
    .select(['kind', 'subject'])
    .where('kind', 'in', ['disk-low', 'certificate-expiring'])
    .where('clearedAt', 'is', null)
    .where('subject', '!=', hostname())
    .where('subject', 'not in', site.db.selectFrom('controllers').select('id'))
    .execute()
  for (const alarm of alarms) await reportCondition(site, alarm, false)
}

export async function checkServerHealth(
  site: Site,
  { directory, certificate }: ServerResources,
): Promise<void> {
  const [from, to] = [Number(certificate?.validFromDate), Number(certificate?.validToDate)]
  // A short-lived certificate is normally renewed with a third of its lifetime left.
  const isExpiring = to - site.clock() < Math.min(MIN_CERTIFICATE_MS, (to - from) / 4)
  const detail = `The TLS certificate of ${hostname()} is valid until ${certificate?.validToDate.toISOString()}. Renew it, and restart the server.`
  await reportCondition(site, { kind: 'certificate-expiring', subject: hostname(), detail }, isExpiring)
  if (directory === undefined) return
  const { bavail, bsize } = await statfs(directory)
  await reportFreeSpace(site, bavail * bsize)
}
