/** The first day of a site: a roster is imported and invited by mail, and people enter. */
import { randomUUID } from 'node:crypto'
import { readdirSync } from 'node:fs'
import { join } from 'node:path'
import { approveEnrollments } from '../../src/access-control/enrollment/index.ts'
import { GalleryCache } from '../../src/access-control/faces/index.ts'
import { openSite } from '../../src/access-control/lifecycle/open.ts'
import { onboardSite } from '../../test/support/onboarding.ts'
import { createSeededSite, DEFAULT_SITE_SIZE, formatSiteSize, measureMs } from '../access-control/attempts.ts'
import { getDatasetPath } from '../data.ts'
import { getScratchPath, type Measurement, type Suite } from '../harness.ts'

async function measureOnboarding(): Promise<Measurement> {
  getDatasetPath('video')
  const london = getDatasetPath('london')
  const portraits = readdirSync(london)
    .filter((name) => /^\d+$/.test(name))
    .map((name) => join(london, name, 'neutral.jpg'))
  let now = Date.now()
  await using site = await openSite({ data: getScratchPath(randomUUID()), clock: () => now, random: () => 0 })
  const advanceClock = (milliseconds: number): void => void (now += milliseconds)
  const result = await onboardSite({ site, advanceClock, personCount: DEFAULT_SITE_SIZE, portraits })
  const stages = Object.entries(result.stageMs)
  const notes = [
    `${result.staffRequestCount} staff requests`,
    `${result.invitedCount} invitations received`,
    `${result.approval.approved} of ${portraits.length + 1} faces approved`,
    ...result.refusedPhotos,
    `${result.pinGrantCount} of ${DEFAULT_SITE_SIZE - portraits.length - 1} entered by card and PIN`,
    `the attempt by face was ${result.faceState}`,
    stages.map(([name, time]) => `${name} ${(time / 1000).toFixed(1)} s`).join(', '),
  ]
  return { times: [stages.reduce((sum, [, time]) => sum + time, 0)], note: notes.join('; ') }
}

/** The seeded embeddings are synthetic, so this measures the duplicate checks and the writes. */
async function measureBulkApproval(): Promise<Measurement> {
  await using site = await openSite({ data: (await createSeededSite(DEFAULT_SITE_SIZE)).data })
  const templates = await site.write(async (trx) => {
    await trx.updateTable('people').set({ consentedAt: site.clock() }).execute()
    return trx.updateTable('templates').set({ status: 'pending' }).returning('id').execute()
  })
  const services = { galleries: new GalleryCache(site) }
  let approvedCount = 0
  const time = await measureMs(async () => {
    approvedCount = (
      await approveEnrollments(site, services, { kind: 'system' }, { ids: templates.map(({ id }) => id) })
    ).approved
  })
  return { times: [time], note: `${approvedCount} approved` }
}

export const onboardingSuite: Suite = {
  [`from an empty site to an open door, ${formatSiteSize(DEFAULT_SITE_SIZE)}`]: async () => ({
    facespace: measureOnboarding,
  }),
  [`bulk approval, ${formatSiteSize(DEFAULT_SITE_SIZE)}`]: async () => ({ facespace: measureBulkApproval }),
}
