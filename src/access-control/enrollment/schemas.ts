import { z } from 'zod'
import { idSchema } from '../people/fields.ts'
import { peopleQuerySchema } from '../people/schemas.ts'

/** Days after which a template that has not been approved is erased. */
export const PENDING_ENROLLMENT_DAYS = 14
/** The published error rates assume three photos, and are higher with fewer. */
export const MIN_ENROLLMENT_PHOTOS = 3
export const MAX_ENROLLMENT_PHOTOS = 10
export const MAX_ENROLLMENT_PHOTO_BYTES = 12_000_000
export const MAX_BULK_APPROVALS = 200
/** The request body limit for one enrollment. */
export const MAX_ENROLLMENT_BYTES = 64_000_000

/** Image files in base64, at least three of them distinct. They are embedded and not stored. */
const photosSchema = z
  .array(z.string().max(Math.ceil(MAX_ENROLLMENT_PHOTO_BYTES / 3) * 4, 'A photo may have up to 12 MB.'))
  .min(1)
  .max(MAX_ENROLLMENT_PHOTOS)

/** `allowDuplicate` is for twins. Only an administrator may set it, and the log records it. */
export const approvalSchema = z.object({ allowDuplicate: z.boolean().optional() })
export const enrollmentInputSchema = approvalSchema.extend({ photos: photosSchema })
export const inviteeEnrollmentInputSchema = z.object({ consent: z.literal(true), photos: photosSchema })

export const enrollmentResultSchema = z.object({ status: z.enum(['active', 'pending']), photos: z.number() })

/** Feedback on a preview frame. Yaw is positive when the nose points to the right of the unmirrored frame. */
export const captureAdviceSchema = z.object({
  usable: z.boolean(),
  advice: z.string(),
  faces: z.number(),
  pose: z.object({ yaw: z.number(), pitch: z.number(), roll: z.number() }).optional(),
  box: z.object({ x: z.number(), y: z.number(), width: z.number(), height: z.number() }).optional(),
})

export const invitationInputSchema = z.object({
  hours: z.number().int().min(1).max(336).optional(),
  byMail: z
    .boolean()
    .optional()
    .describe(
      'By default, the link is mailed if the site has a mail server and the person has an address of their own.',
    ),
})
/** `secret` is returned once, and belongs in the URL's fragment. */
export const invitationSchema = z.object({ secret: z.string(), expiresAt: z.number(), mailed: z.boolean() })
export const bulkInvitationInputSchema = peopleQuerySchema
  .omit({ after: true, limit: true })
  .extend(invitationInputSchema.shape)
  .extend({ resend: z.boolean().optional().describe('Also mails people whose invitation is still open.') })
/** `csv` has the reference, name and link of each invited person who was not mailed. The links are shown once. */
export const bulkInvitationsSchema = z.object({
  invited: z.number(),
  mailed: z.number(),
  expiresAt: z.number(),
  csv: z.string(),
})
export const inviteeViewSchema = z.object({
  name: z.string(),
  site: z.string(),
  expiresAt: z.number(),
  /** Whether they have an earlier enrollment, which declining does not erase. */
  enrolled: z.boolean(),
  hasPin: z.boolean(),
  /** Whether they can ask for a personal link at /me/. */
  canRequestLink: z.boolean(),
  consentText: z.string(),
})

export const pendingQuerySchema = z.object({
  after: z.string().max(64).optional(),
  limit: z.coerce.number().int().min(1).max(200).optional(),
})
export const pendingEnrollmentSchema = z.object({
  id: z.string(),
  personId: z.string(),
  name: z.string(),
  reference: z.string().nullable(),
  photos: z.number(),
  /** Whether approval replaces a face that is enrolled now. */
  replacesFace: z.boolean(),
  /** A link's holder can erase a face before submitting another, which is then a replacement in effect. */
  withdrewEarlier: z.boolean(),
  createdAt: z.number(),
})
export const pendingListSchema = z.object({
  items: z.array(pendingEnrollmentSchema),
  next: z.string().optional(),
})

export const bulkApprovalSchema = z.object({ ids: z.array(idSchema).min(1).max(MAX_BULK_APPROVALS) })
export const bulkApprovalResultSchema = z.object({
  approved: z.number(),
  refused: z.array(z.object({ id: z.string(), message: z.string() })),
})

export type BulkApproval = z.infer<typeof bulkApprovalSchema>
export type BulkApprovalResult = z.infer<typeof bulkApprovalResultSchema>
export type Approval = z.infer<typeof approvalSchema>
export type EnrollmentInput = z.infer<typeof enrollmentInputSchema>
export type InviteeEnrollmentInput = z.infer<typeof inviteeEnrollmentInputSchema>
export type EnrollmentResult = z.infer<typeof enrollmentResultSchema>
export type CaptureAdvice = z.infer<typeof captureAdviceSchema>
export type InvitationInput = z.infer<typeof invitationInputSchema>
export type Invitation = z.infer<typeof invitationSchema>
export type BulkInvitationInput = z.infer<typeof bulkInvitationInputSchema>
export type BulkInvitations = z.infer<typeof bulkInvitationsSchema>
export type InviteeView = z.infer<typeof inviteeViewSchema>
export type PendingQuery = z.infer<typeof pendingQuerySchema>
export type PendingEnrollment = z.infer<typeof pendingEnrollmentSchema>
export type PendingList = z.infer<typeof pendingListSchema>
