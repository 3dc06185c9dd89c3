import {
  captureAdviceSchema,
  chooseInviteePin,
  declineInvitation,
  enrollByInvitation,
  enrollmentResultSchema,
  getCaptureAdvice,
  inviteeEnrollmentInputSchema,
  inviteeViewSchema,
  MAX_ENROLLMENT_BYTES,
  pinInputSchema,
  viewInvitation,
} from '../../access-control/index.ts'
import { defineRoute, type Route } from '../route.ts'
import { frameOptions } from './params.ts'

export const invitationRoutes: Route[] = [
  defineRoute('GET /api/invitation', {
    summary: 'Whom the invitation is for, and what they are asked to agree to',
    permission: 'invitation:respond',
    response: inviteeViewSchema,
    handle: ({ site, actor }) => viewInvitation(site, actor),
  }),
  defineRoute('PUT /api/invitation/pin', {
    summary: 'Choose a PIN. The invitation stays open',
    permission: 'invitation:respond',
    body: pinInputSchema,
    handle: ({ site, actor, body }) => chooseInviteePin(site, actor, body),
  }),
  defineRoute('DELETE /api/invitation', {
    summary: 'Decline, which ends the invitation and erases an enrolment that awaits approval',
    permission: 'invitation:respond',
    handle: ({ site, actor }) => declineInvitation(site, actor),
  }),
  defineRoute('POST /api/invitation/advice', {
    ...frameOptions,
    summary: 'Advice on one frame of a live preview',
    permission: 'invitation:respond',
    response: captureAdviceSchema,
    handle: ({ entry, body }) => getCaptureAdvice(entry, body),
  }),
  defineRoute('POST /api/invitation', {
    summary: 'Consent and send photos, for an operator to approve',
    permission: 'invitation:respond',
    body: inviteeEnrollmentInputSchema,
    limit: MAX_ENROLLMENT_BYTES,
    response: enrollmentResultSchema,
    handle: ({ site, entry, actor, body }) => enrollByInvitation(site, entry, actor, body),
  }),
]
