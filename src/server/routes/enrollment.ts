import {
  approvalSchema,
  approveEnrollment,
  approveEnrollments,
  bulkApprovalResultSchema,
  bulkApprovalSchema,
  bulkInvitationInputSchema,
  bulkInvitationsSchema,
  captureAdviceSchema,
  consentInputSchema,
  consentWordingSchema,
  createBulkInvitations,
  createInvitation,
  enrollmentInputSchema,
  enrollmentResultSchema,
  enrollPerson,
  getCaptureAdvice,
  getConsentWording,
  getModelStatus,
  invitationInputSchema,
  invitationSchema,
  listPendingEnrollments,
  MAX_ENROLLMENT_BYTES,
  modelStatusSchema,
  pendingListSchema,
  pendingQuerySchema,
  personSchema,
  recordConsent,
  rejectEnrollment,
  revokeInvitation,
  withdrawConsent,
} from '../../access-control/index.ts'
import { getServerOrigin } from '../browser-security.ts'
import { defineRoute, type Route } from '../route.ts'
import { frameOptions, idParamsSchema } from './params.ts'

export const enrollmentRoutes: Route[] = [
  defineRoute('GET /api/consent', {
    summary: 'The wording that people agree to',
    permission: 'enrollment:manage',
    response: consentWordingSchema,
    handle: ({ site }) => getConsentWording(site),
  }),
  defineRoute('PUT /api/people/:id/consent', {
    summary: "Record a person's consent",
    permission: 'enrollment:manage',
    params: idParamsSchema,
    body: consentInputSchema,
    response: personSchema,
    handle: ({ site, actor, params, body }) => recordConsent(site, actor, params.id, body),
  }),
  defineRoute('DELETE /api/people/:id/consent', {
    summary: "Withdraw a person's consent, and erase their templates",
    permission: 'enrollment:manage',
    params: idParamsSchema,
    response: personSchema,
    async handle({ site, entry, actor, params }) {
      const person = await withdrawConsent(site, actor, params.id)
      // Refresh the gallery, so that the templates are also removed from memory.
      await entry.galleries.getCurrent()
      return person
    },
  }),
  defineRoute('GET /api/enrolments/models', {
    summary: "This server's embedding model, and how many people would gain from enrolling again",
    permission: 'people:read',
    response: modelStatusSchema,
    handle: ({ site, entry }) => getModelStatus(site, entry),
  }),
  defineRoute('POST /api/enrolments/advice', {
    ...frameOptions,
    summary: 'Advice on one frame of a live preview',
    permission: 'enrollment:manage',
    response: captureAdviceSchema,
    handle: ({ entry, body }) => getCaptureAdvice(entry, body),
  }),
  defineRoute('POST /api/people/:id/enrolment', {
    summary: 'Enrol a person who has consented, from photos that are not kept',
    permission: 'enrollment:manage',
    params: idParamsSchema,
    body: enrollmentInputSchema,
    limit: MAX_ENROLLMENT_BYTES,
    response: enrollmentResultSchema,
    handle: ({ site, entry, actor, params, body }) => enrollPerson(site, entry, actor, params.id, body),
  }),
  defineRoute('POST /api/people/:id/invitation', {
    summary: 'Invite a person to choose a PIN and enrol. The link is /enrol/#<secret>',
    permission: 'enrollment:manage',
    params: idParamsSchema,
    body: invitationInputSchema.nullish(),
    status: 201,
    response: invitationSchema,
    handle: ({ site, address, actor, params, body, request }) =>
      createInvitation(site, actor, params.id, body ?? {}, `${getServerOrigin(address, request)}/enrol/`),
  }),
  defineRoute('POST /api/people/invitations', {
    summary: 'Invite everyone in a list who has no usable face, by mail, or else through links in a CSV file',
    permission: 'enrollment:manage',
    body: bulkInvitationInputSchema,
    status: 201,
    response: bulkInvitationsSchema,
    async handle({ site, entry, address, actor, body, request }) {
      const pageUrl = `${getServerOrigin(address, request)}/enrol/`
      return createBulkInvitations(site, actor, pageUrl, body, await entry.galleries.getRecent())
    },
  }),
  defineRoute('DELETE /api/people/:id/invitation', {
    summary: "Revoke a person's invitation",
    permission: 'enrollment:manage',
    params: idParamsSchema,
    handle: ({ site, actor, params }) => revokeInvitation(site, actor, params.id),
  }),
  defineRoute('GET /api/enrolments', {
    summary: 'List the enrolments that await approval',
    permission: 'enrollment:manage',
    query: pendingQuerySchema,
    response: pendingListSchema,
    handle: ({ site, query }) => listPendingEnrollments(site, query),
  }),
  defineRoute('POST /api/enrolments/:id/approval', {
    summary: 'Approve an enrolment',
    permission: 'enrollment:manage',
    params: idParamsSchema,
    body: approvalSchema.nullish(),
    response: enrollmentResultSchema,
    handle: ({ site, entry, actor, params, body }) =>
      approveEnrollment(site, entry, actor, params.id, body ?? {}),
  }),
  defineRoute('POST /api/enrolments/approvals', {
    summary: 'Approve many enrolments. Those that cannot be approved are listed, and the rest are approved',
    permission: 'enrollment:manage',
    body: bulkApprovalSchema,
    response: bulkApprovalResultSchema,
    handle: ({ site, entry, actor, body }) => approveEnrollments(site, entry, actor, body),
  }),
  defineRoute('DELETE /api/enrolments/:id', {
    summary: 'Reject an enrolment, and erase its templates',
    permission: 'enrollment:manage',
    params: idParamsSchema,
    handle: ({ site, actor, params }) => rejectEnrollment(site, actor, params.id),
  }),
]
