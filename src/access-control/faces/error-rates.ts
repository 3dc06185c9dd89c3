/** Estimates a door's error rates from the thresholds of its face check. */
import { z } from 'zod'
import type { GalleryIndex } from '../../recognition/index.ts'
import { isLivenessInstalled } from '../../workflows/index.ts'
import type { Site } from '../context.ts'
import { requireDoor } from '../policy/doors.ts'
import { loadRules } from '../policy/entitlement.ts'
import {
  computeIdentificationThreshold,
  computeVerificationThreshold,
  MAX_FALSE_ACCEPT_RATE,
} from './face-check.ts'
import type { Services } from './services.ts'

const ratesSchema = z.object({ strangersAdmitted: z.number(), peopleRecognised: z.number() })

/**
 * Fractions of attempts. `strangersAdmitted` is an upper bound; `peopleRecognised` assumes three enrollment
 * photos, and is the mean over the door's people, each with the embedding model that matches them.
 */
export const errorRatesSchema = z.object({
  /** Number of enrolled people who have a rule at the door. */
  enrolled: z.number(),
  /** Identification after a tap on the kiosk, without a card. */
  faceFirst: ratesSchema,
  cardFirst: ratesSchema,
  /** Whether this server has the passive liveness network. Without it, every door asks for three head turns. */
  passiveLiveness: z.boolean(),
})
export type ErrorRates = z.infer<typeof errorRatesSchema>

/** The groups that have a rule at a door, at any hour. */
export async function loadAuthorizedGroups(site: Site, doorId: string): Promise<string[]> {
  return [...new Set((await loadRules(site.db, doorId)).map(({ groupId }) => groupId))].toSorted()
}

export async function estimateErrorRates(
  site: Site,
  { galleries }: Pick<Services, 'galleries'>,
  doorId: string,
): Promise<ErrorRates> {
  await requireDoor(site.db, doorId)
  const { gallery } = await galleries.getCurrent()
  const groups = await loadAuthorizedGroups(site, doorId)
  const enrolled = gallery.count(groups)
  const estimateRates = (getThreshold: (index: GalleryIndex) => number): z.infer<typeof ratesSchema> => ({
    strangersAdmitted: MAX_FALSE_ACCEPT_RATE,
    peopleRecognised: gallery.indexes.reduce((sum, index, rank) => {
      // With nobody enrolled, the estimate is for the next person, who gets the most accurate model.
      const weight = enrolled > 0 ? index.count(groups) / enrolled : Number(rank === 0)
      const { median, steepness } = index.profile.genuineDistribution
      return sum + weight / (1 + (median / getThreshold(index)) ** steepness)
    }, 0),
  })
  return {
    enrolled,
    passiveLiveness: isLivenessInstalled(),
    faceFirst: estimateRates((index) => computeIdentificationThreshold(index, enrolled)),
    cardFirst: estimateRates(computeVerificationThreshold),
  }
}
