export {
  approveEnrollment,
  approveEnrollments,
  listPendingEnrollments,
  rejectEnrollment,
} from './approval.ts'
export { enrollPerson } from './enroll.ts'
export {
  authenticateInvitee,
  chooseInviteePin,
  createInvitation,
  declineInvitation,
  enrollByInvitation,
  revokeInvitation,
  viewInvitation,
} from './invitation.ts'
export { createBulkInvitations } from './bulk-invitations.ts'
export { getCaptureAdvice } from './photos.ts'
export * from './schemas.ts'
