/** Approval of self-service enrollments. A pending template is not used for matching. */
import { setImmediate as yieldToEventLoop } from 'node:timers/promises'
import { sql } from 'kysely'
import { ServiceError } from '../../core/index.ts'
import { recordEvent, recordEvents } from '../audit/record.ts'
import type { Actor, Site, Transaction } from '../context.ts'
import type { Services } from '../faces/services.ts'
import { decryptTemplate, type Template } from '../faces/templates.ts'
import { requirePermission } from '../policy/permissions.ts'
import { activateTemplate } from './enroll.ts'
import {
  type Approval,
  type BulkApproval,
  type BulkApprovalResult,
  type EnrollmentResult,
  PENDING_ENROLLMENT_DAYS,
  type PendingList,
  type PendingQuery,
} from './schemas.ts'

/** Pending templates are erased at this age. */
const PENDING_LIFETIME_MS = PENDING_ENROLLMENT_DAYS * 86_400_000

/** Erases expired pending templates. The caller must scrub the database after the commit. */
export async function expirePendingEnrollments(site: Site, trx: Transaction): Promise<void> {
  const expired = await trx
    .deleteFrom('templates')
    .where('status', '=', 'pending')
    .where('createdAt', '<=', site.clock() - PENDING_LIFETIME_MS)
    .returning('personId')
    .execute()
  const actor = { kind: 'system' } as const
  await recordEvents(
    site,
    trx,
    [...new Set(expired.map(({ personId }) => personId))].map((personId) => ({
      kind: 'enrolment.expired',
      actor,
      personId,
    })),
  )
}

/** Returns the number of templates erased. The caller must scrub the database after the commit. */
export async function erasePendingEnrollment(trx: Transaction, personId: string): Promise<number> {
  const { numDeletedRows } = await trx
    .deleteFrom('templates')
    .where((eb) => eb.and({ personId, status: 'pending' }))
    .executeTakeFirstOrThrow()
  return Number(numDeletedRows)
}

/** Oldest first. */
export async function listPendingEnrollments(
  site: Site,
  { after, limit = 50 }: PendingQuery = {},
): Promise<PendingList> {
  let query = site.db
    .selectFrom('templates')
    .innerJoin('people', 'people.id', 'templates.personId')
    .select(['templates.id', 'personId', 'name', 'reference', 'count as photos', 'templates.createdAt'])
    .select(({ exists, selectFrom }) =>
      exists(
        selectFrom('templates as active')
          .select('active.id')
          .whereRef('active.personId', '=', 'templates.personId')
          .where('active.status', '=', 'active'),
      ).as('replacesFace'),
    )
    .select(({ exists, selectFrom }) =>
      exists(
        selectFrom('audit')
          .select('seq')
          .whereRef('audit.personId', '=', 'templates.personId')
          // Concatenating '' makes the planner use the index on the person, not the one on the kind.
          .where(sql`(audit.kind || '')`, '=', 'consent.withdrawn'),
      ).as('withdrewEarlier'),
    )
    .where('status', '=', 'pending')
    .where('templates.createdAt', '>', site.clock() - PENDING_LIFETIME_MS)
    // One row per enrollment: its template with the lowest id.
    .where(({ exists, not, selectFrom }) =>
      not(
        exists(
          selectFrom('templates as other')
            .select('other.id')
            .whereRef('other.personId', '=', 'templates.personId')
            .where('other.status', '=', 'pending')
            .whereRef('other.id', '<', 'templates.id'),
        ),
      ),
    )
  if (after !== undefined) {
    const [, time, id] = /^(\d{1,15})\.([\w-]+)$/.exec(after) ?? []
    if (!id) throw new ServiceError('invalid', 'Give as "after" the "next" of the page before.')
    query = query.where((eb) =>
      eb(eb.refTuple('templates.createdAt', 'templates.id'), '>', eb.tuple(Number(time), id)),
    )
  }
  const rows = await query
    .orderBy('templates.createdAt')
    .orderBy('templates.id')
    .limit(limit + 1)
    .execute()
  const last = rows[limit - 1]
  const items = rows.slice(0, limit).map((row) => ({
    ...row,
    replacesFace: Boolean(row.replacesFace),
    withdrewEarlier: Boolean(row.withdrewEarlier),
  }))
  return { items, ...(rows.length > limit && { next: `${last.createdAt}.${last.id}` }) }
}

async function requirePendingTemplate(site: Site, trx: Transaction, id: string): Promise<Template> {
  const template = await trx
    .selectFrom('templates')
    .selectAll()
    .where('id', '=', id)
    .where('status', '=', 'pending')
    .where('createdAt', '>', site.clock() - PENDING_LIFETIME_MS)
    .executeTakeFirst()
  if (!template) throw new ServiceError('not-found', 'This enrolment is no longer waiting for approval.')
  return template
}

function activatePendingEnrollment(
  site: Site,
  services: Pick<Services, 'galleries'>,
  actor: Actor,
  id: string,
  allowDuplicate?: boolean,
): Promise<EnrollmentResult> {
  return activateTemplate(
    site,
    services,
    actor,
    { kind: 'enrolment.approved', allowDuplicate },
    async (trx) => {
      const { personId } = await requirePendingTemplate(site, trx, id)
      const templates = await trx
        .selectFrom('templates')
        .selectAll()
        .where((eb) => eb.and({ personId, status: 'pending' }))
        .execute()
      return { personId, embeddingsByModel: templates.map((template) => decryptTemplate(site, template)) }
    },
  )
}

export async function approveEnrollment(
  site: Site,
  services: Pick<Services, 'galleries'>,
  actor: Actor,
  id: string,
  { allowDuplicate }: Approval = {},
): Promise<EnrollmentResult> {
  requirePermission(actor, 'enrollment:manage')
  const result = await activatePendingEnrollment(site, services, actor, id, allowDuplicate)
  await site.scrub()
  return result
}

/**
 * Approves each enrollment in its own transaction, so that doors decide in between, and each face is compared with
 * those approved before it. One that is a duplicate or no longer pending is refused, and the rest continue.
 */
export async function approveEnrollments(
  site: Site,
  services: Pick<Services, 'galleries'>,
  actor: Actor,
  { ids }: BulkApproval,
): Promise<BulkApprovalResult> {
  requirePermission(actor, 'enrollment:manage')
  const result: BulkApprovalResult = { approved: 0, refused: [] }
  try {
    for (const id of new Set(ids)) {
      try {
        await activatePendingEnrollment(site, services, actor, id)
        result.approved++
      } catch (error) {
        if (!(error instanceof ServiceError) || error.code === 'unavailable') throw error
        result.refused.push({ id, message: error.message })
      }
      await yieldToEventLoop()
    }
  } finally {
    await site.scrub()
  }
  return result
}

export async function rejectEnrollment(site: Site, actor: Actor, id: string): Promise<void> {
  requirePermission(actor, 'enrollment:manage')
  await site.write(async (trx) => {
    const { personId } = await requirePendingTemplate(site, trx, id)
    await erasePendingEnrollment(trx, personId)
    await recordEvent(site, trx, { kind: 'enrolment.rejected', actor, personId })
  })
  await site.scrub()
}
