import { z } from 'zod'

const cardSchema = z.string().min(1).max(128)
const tokenSchema = z.string().min(1).max(16_000)

/** `card` is absent when the attempt begins with a tap on the screen. */
export const startAttemptSchema = z.object({ card: cardSchema.optional() })

export const confirmAttemptSchema = z
  .object({
    token: tokenSchema,
    card: cardSchema.optional(),
    pin: z.string().min(1).max(64).optional(),
  })
  .refine((input) => (input.card === undefined) !== (input.pin === undefined), 'Give either a card or a PIN.')

export const cameraReportSchema = z.object({
  working: z.boolean(),
  token: tokenSchema.optional().describe('The token of the attempt that the failure interrupted.'),
})

/** The response to each kiosk request. */
export const attemptStepSchema = z.object({
  /**
   * `challenge` expects a frame, `confirm` a card or PIN, `card` a card, and `pin` a PIN. The other states
   * are final.
   */
  state: z.enum(['challenge', 'confirm', 'card', 'pin', 'granted', 'refused', 'wait']),
  /** Valid for the next request only. */
  token: z.string().optional(),
  prompt: z.enum(['centre', 'left', 'right']).optional(),
  message: z.string(),
  name: z.string().optional(),
  /** Seconds. */
  retryAfter: z.number().optional(),
  lock: z.enum(['confirmed', 'sent', 'simulated', 'failed']).optional(),
  unlockSeconds: z.number().optional(),
})

export type StartAttemptInput = z.infer<typeof startAttemptSchema>
export type ConfirmAttemptInput = z.infer<typeof confirmAttemptSchema>
export type CameraReport = z.infer<typeof cameraReportSchema>
export type AttemptStep = z.infer<typeof attemptStepSchema>
