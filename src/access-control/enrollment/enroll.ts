/** Enrollment by staff, and the only code that activates a template. */
import { ServiceError } from '../../core/index.ts'
import { computeMeanEmbedding } from '../../recognition/index.ts'
import { recordEvent } from '../audit/record.ts'
import type { Actor, Database, Site, Transaction } from '../context.ts'
import { findDuplicate } from '../faces/face-check.ts'
import { recordLookAlikes } from '../faces/look-alikes.ts'
import type { Services } from '../faces/services.ts'
import { type Enrollment, storeEnrollment } from '../faces/templates.ts'
import { revokeLinks } from '../links.ts'
import { clearRefusal } from '../people/consent.ts'
import { requirePerson } from '../people/queries.ts'
import { incrementRevision } from '../people/revision.ts'
import { requirePermission } from '../policy/permissions.ts'
import { embedEnrollmentPhotos } from './photos.ts'
import type { Approval, EnrollmentInput, EnrollmentResult } from './schemas.ts'
import { unblockSelfEnrollment } from './used-invitations.ts'

export async function requireConsent(db: Database, personId: string): Promise<void> {
  if ((await requirePerson(db, personId)).consentedAt === null)
    throw new ServiceError(
      'conflict',
      'This person has not agreed to face recognition. Record their consent first.',
    )
}

/**
 * Returns the id of another person with a matching face. Write transactions are serialized, so concurrent
 * enrollments detect each other.
 */
export async function findDuplicateEnrollment(
  { galleries }: Pick<Services, 'galleries'>,
  trx: Transaction,
  { personId, embeddingsByModel }: Enrollment,
): Promise<string | undefined> {
  const { gallery } = await galleries.getInTransaction(trx)
  return findDuplicate(
    gallery,
    embeddingsByModel.map((embeddings) => computeMeanEmbedding(embeddings)),
    personId,
  )
}

export function recordDuplicateRefusal(
  site: Site,
  trx: Transaction,
  actor: Actor,
  personId: string,
  resembles: string,
): Promise<number> {
  const event = { kind: 'enrolment.stopped', outcome: 'refused', reason: 'duplicate-face' }
  return recordEvent(site, trx, { ...event, actor, personId, detail: { resembles } })
}

/**
 * `loadCandidate` runs inside the transaction, so that what it reads is still valid when the template is
 * stored. The caller must scrub the database afterwards, because earlier templates are erased.
 */
export async function activateTemplate(
  site: Site,
  services: Pick<Services, 'galleries'>,
  actor: Actor,
  { kind, allowDuplicate }: Approval & { kind: string },
  loadCandidate: (trx: Transaction) => Promise<Enrollment>,
): Promise<EnrollmentResult> {
  if (allowDuplicate)
    requirePermission(actor, 'enrollment:allow-duplicate', 'enrol a face that resembles another')
  await services.galleries.getCurrent()
  // The error is returned rather than thrown, so that its audit event is committed.
  const result = await site.write(async (trx): Promise<EnrollmentResult | ServiceError> => {
    const enrollment = await loadCandidate(trx)
    const { personId, embeddingsByModel } = enrollment
    await requireConsent(trx, personId)
    const resembles = await findDuplicateEnrollment(services, trx, enrollment)
    if (resembles && !allowDuplicate) {
      await recordDuplicateRefusal(site, trx, actor, personId, resembles)
      const { name } = await requirePerson(trx, resembles)
      return new ServiceError(
        'conflict',
        `This face seems to be enrolled already, as ${name}. If they are two people, such as twins, an administrator can allow it.`,
      )
    }
    await storeEnrollment(site, trx, 'active', enrollment)
    await revokeLinks(trx, 'invitation', personId)
    await clearRefusal(trx, personId)
    await unblockSelfEnrollment(trx, personId)
    if (resembles) await recordLookAlikes(trx, personId, resembles)
    await incrementRevision(trx, resembles ? [personId, resembles] : [personId])
    const photos = embeddingsByModel[0].length
    await recordEvent(site, trx, {
      kind,
      actor,
      personId,
      reason: resembles && 'duplicate-allowed',
      detail: { photos, resembles },
    })
    return { status: 'active', photos }
  })
  if (result instanceof ServiceError) throw result
  return result
}

/** Enrolls `photos`, replacing any earlier enrollment of the person. */
export async function enrollPerson(
  site: Site,
  services: Pick<Services, 'frames' | 'galleries'>,
  actor: Actor,
  personId: string,
  { photos, allowDuplicate }: EnrollmentInput,
): Promise<EnrollmentResult> {
  requirePermission(actor, 'enrollment:manage')
  await requireConsent(site.db, personId)
  const embeddingsByModel = await embedEnrollmentPhotos(services, photos)
  const options = { kind: 'enrolment.completed', allowDuplicate }
  const result = await activateTemplate(site, services, actor, options, async () => ({
    personId,
    embeddingsByModel,
  }))
  await site.scrub()
  return result
}
