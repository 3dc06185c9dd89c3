import type { Site } from '../context.ts'
import { getSettings } from '../policy/settings.ts'
import { toZonedDateTime } from '../policy/time-zone.ts'

/** The date at the site, as YYYY-MM-DD. */
export async function getSiteDate(site: Site): Promise<string> {
  return toZonedDateTime(site.clock(), (await getSettings(site)).timeZone)
    .toPlainDate()
    .toString()
}
