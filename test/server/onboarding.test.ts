import { expect, it } from 'vitest'
import { noClips } from '../support/clips.ts'
import { onboardSite } from '../support/onboarding.ts'
import { getPortraitPath } from '../support/portraits.ts'
import { createTestSite } from '../support/site.ts'

it.skipIf(noClips)(
  'takes a roster from an empty site to an open door, with no staff request per person',
  async () => {
    const site = await createTestSite({ random: () => 0 })
    expect(
      await onboardSite({
        site,
        advanceClock: site.advance,
        personCount: 20,
        portraits: [getPortraitPath('001')],
      }),
    ).toMatchObject({
      staffRequestCount: 10,
      invitedCount: 20,
      approval: { approved: 2, refused: [] },
      pinGrantCount: 18,
      faceState: 'granted',
    })
  },
)
