/** The card or PIN step that ends an attempt. It cannot be retried. */
import type { Actor, Site } from '../context.ts'
import type { Services } from '../faces/services.ts'
import { findCardHash } from '../people/cards.ts'
import { verifyPin } from '../people/pins.ts'
import { countAttempt } from '../throttle.ts'
import { checkFace } from './challenge.ts'
import { findClaimant } from './claimant.ts'
import { finalizeAttempt } from './finalize.ts'
import type { AttemptStep, ConfirmAttemptInput } from './schemas.ts'
import { runAttemptStep } from './step.ts'
import { createWaitStep, getCredentialThrottles } from './throttles.ts'

export function confirmAttempt(
  site: Site,
  services: Services,
  kiosk: Actor,
  { token, card, pin = '' }: ConfirmAttemptInput,
): Promise<AttemptStep> {
  return runAttemptStep(site, services, kiosk, token, async (attempt) => {
    if (attempt.stage === 'challenge')
      return finalizeAttempt(site, services, attempt, { failure: 'bad-token' })
    const cardHash = card === undefined ? undefined : await findCardHash(site, site.db, card)
    // When 1:N identification failed, continue with 1:1 verification against the presented card.
    const claimedAttempt = attempt.stage === 'card' ? { ...attempt, cardHash } : attempt
    const personId = (await findClaimant(site.db, claimedAttempt))?.id
    // An attempt that began with a card was counted at its start. One that began with a tap has a claimant
    // only now.
    if (attempt.stage !== 'pin') {
      const retryAfter = await site.write((trx) =>
        countAttempt(site, trx, getCredentialThrottles(claimedAttempt.cardHash, personId)),
      )
      if (retryAfter > 0) {
        await finalizeAttempt(site, services, claimedAttempt, { failure: 'throttled' })
        return createWaitStep(retryAfter)
      }
      if (claimedAttempt.cardHash)
        return finalizeAttempt(site, services, {
          ...claimedAttempt,
          face: await checkFace(site, services, claimedAttempt),
        })
      if (cardHash) return finalizeAttempt(site, services, attempt, { cardHash })
    }
    const isPinValid = await verifyPin(site, site.db, personId, pin)
    return finalizeAttempt(site, services, attempt, { pinOwnerId: isPinValid && personId ? personId : null })
  })
}
