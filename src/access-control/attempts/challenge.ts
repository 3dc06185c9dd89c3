/** Processes the frames of the liveness session, and matches the face when the session has passed. */
import { InputError, ServiceError } from '../../core/index.ts'
import {
  type ChallengePrompt,
  createLivenessSession,
  type Embedding,
  type FrameResult,
  type LivenessRequirement,
  quantizeEmbedding,
} from '../../face/index.ts'
import { compareFaces } from '../../recognition/index.ts'
import { bundledEmbeddingModel } from '../../workflows/index.ts'
import type { Actor, Site } from '../context.ts'
import { loadAuthorizedGroups } from '../faces/error-rates.ts'
import { type FaceCheck, identifyFace, verifyFace } from '../faces/face-check.ts'
import { hasAbsentLookAlike } from '../faces/look-alikes.ts'
import type { Services } from '../faces/services.ts'
import type { SiteGallery } from '../faces/site-gallery.ts'
import { findClaimant } from './claimant.ts'
import { finalizeAttempt } from './finalize.ts'
import { addToProbeSums, type ProbeSum, toMeanEmbedding } from './probe-sums.ts'
import type { AttemptFailure } from './reasons.ts'
import type { AttemptStep } from './schemas.ts'
import { runAttemptStep } from './step.ts'
import { type Attempt, encryptAttempt } from './token.ts'

/** Accepted probability of not detecting that a different person performed the head turns. */
const FACE_SWAP_MISS_RATE = 1e-3

const PROMPT_MESSAGES: Record<ChallengePrompt, string> = {
  centre: 'Look at the camera.',
  left: 'Turn your head to your left.',
  right: 'Turn your head to your right.',
}

function createChallengeStep(
  site: Site,
  attempt: Attempt,
  prompt: ChallengePrompt,
  message: string = PROMPT_MESSAGES[prompt],
): AttemptStep {
  return { state: 'challenge', token: encryptAttempt(site, attempt), prompt, message }
}

/** Starts the liveness session of `attempt`. The deciding transaction checks its evidence with `assessLiveness`. */
export function beginChallenge(
  site: Site,
  attempt: Attempt,
  { headTurns, exempt }: LivenessRequirement,
): AttemptStep {
  const session = createLivenessSession({ headTurns, exempt }, site.random, site.clock())
  return createChallengeStep(site, { ...attempt, session, probeSums: undefined }, 'centre')
}

/** The models to embed the next frame with. The first detects a face swap, and is the same for every frame. */
function selectDescriptors(gallery: SiteGallery, { probeSums, needsBundledModel }: Attempt): string[] {
  const active = gallery.getActiveIndexes().map(({ descriptor }) => descriptor)
  const first =
    probeSums?.[0].descriptor ??
    (needsBundledModel ? bundledEmbeddingModel.id : (active[0] ?? gallery.descriptors[0]))
  return [...new Set([first, ...active])]
}

function isSameFace(sum: ProbeSum, embedding: Embedding): boolean {
  const mean = quantizeEmbedding(sum.descriptor, toMeanEmbedding(sum).vector)
  return compareFaces(mean, embedding, { falseAccept: FACE_SWAP_MISS_RATE }).same
}

/**
 * Matches an attempt's frontal frames: 1:1 against the cardholder if `attempt.cardHash` is set, otherwise
 * 1:N.
 */
export async function checkFace(site: Site, services: Services, attempt: Attempt): Promise<FaceCheck> {
  const probe = attempt.probeSums?.map(toMeanEmbedding) ?? []
  const { gallery, unusableIds } = await services.galleries.getRecent()
  if (attempt.cardHash === undefined) {
    const face = identifyFace(gallery, probe, await loadAuthorizedGroups(site, attempt.doorId))
    return face.result === 'match' && (await hasAbsentLookAlike(site.db, face.personId))
      ? { result: 'ambiguous' }
      : face
  }
  const cardholder = await findClaimant(site.db, attempt)
  if (cardholder && unusableIds.has(cardholder.id)) return { result: 'unusable' }
  return cardholder ? verifyFace(gallery, probe, cardholder.id) : { result: 'no-match' }
}

async function processFrame(
  site: Site,
  services: Services,
  attempt: Attempt,
  frame: Uint8Array,
  receivedAt: number,
): Promise<AttemptStep> {
  const fail = (failure: AttemptFailure): Promise<AttemptStep> =>
    finalizeAttempt(site, services, attempt, { failure })
  if (attempt.stage !== 'challenge' || !attempt.session) return fail('bad-token')
  const { gallery } = await services.galleries.getRecent()
  const descriptors = selectDescriptors(gallery, attempt)
  if (!gallery.descriptors.includes(descriptors[0])) {
    // Another server embedded the earlier frames with a model that this one lacks, so a face swap would go undetected.
    return beginChallenge(site, { ...attempt, needsBundledModel: true }, attempt.session.requirement)
  }
  let result: FrameResult
  try {
    result = await services.frames.evaluateFrame(frame, {
      session: attempt.session,
      time: receivedAt,
      descriptors,
    })
  } catch (error) {
    if (error instanceof InputError && !(error instanceof ServiceError)) return fail('bad-frame')
    throw error
  }
  const { session, prompt, failure, evidence, kept, advice, passiveError } = result
  if (passiveError) services.onError?.(new Error(`The passive liveness check failed: ${passiveError}`))
  if (failure) return fail(failure)
  let { probeSums } = attempt
  if (kept && probeSums && !isSameFace(probeSums[0], kept.embeddings[0])) return fail('face-changed')
  if (kept?.isFrontal) probeSums = addToProbeSums(probeSums ?? [], kept.embeddings)
  if (!evidence) {
    const needsWiderTurn = prompt !== 'centre' && session.challenge.flat
    const message = needsWiderTurn ? `${PROMPT_MESSAGES[prompt]} A little further.` : advice
    return createChallengeStep(site, { ...attempt, session, probeSums }, prompt, message)
  }
  const passed = { ...attempt, session: undefined, liveness: evidence, probeSums }
  return finalizeAttempt(site, services, { ...passed, face: await checkFace(site, services, passed) })
}

export function submitFrame(
  site: Site,
  services: Services,
  kiosk: Actor,
  { token, frame }: { token: string; frame: Uint8Array },
): Promise<AttemptStep> {
  // Deadlines apply to the frame's arrival time, so that queueing on the server does not fail the challenge.
  const receivedAt = site.clock()
  return runAttemptStep(site, services, kiosk, token, (attempt) =>
    processFrame(site, services, attempt, frame, receivedAt),
  )
}
