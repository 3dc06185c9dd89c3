import { z } from 'zod'
import {
  attemptStepSchema,
  cameraReportSchema,
  confirmAttempt,
  confirmAttemptSchema,
  doorSchema,
  getDoor,
  getSettings,
  loadPolicy,
  modeSchema,
  pairingResultSchema,
  pairInputSchema,
  pairKiosk,
  reportCamera,
  startAttemptSchema,
  submitFrame,
} from '../../access-control/index.ts'
import { admitAttempt, runAttemptStep } from '../attempts.ts'
import { defineRoute, type Route } from '../route.ts'
import { frameOptions } from './params.ts'

const kioskViewSchema = z.object({
  site: z.string(),
  door: doorSchema.pick({
    id: true,
    name: true,
    mode: true,
    cameraFallback: true,
    unlockSeconds: true,
    failedCameras: true,
  }),
  activeMode: modeSchema.describe("The mode in force now, by the door's schedule."),
  isFallbackActive: z
    .boolean()
    .describe("Whether card and PIN replace the face check, because this kiosk's camera is broken."),
  /** Whether the door or the whole site is in lockdown. */
  lockdown: z.boolean(),
  /** Whether the door's lock is simulated on the kiosk's screen. */
  simulated: z.boolean(),
})
export type KioskView = z.infer<typeof kioskViewSchema>

const stepOptions = { permission: 'kiosk:operate', response: attemptStepSchema } as const

export const kioskRoutes: Route[] = [
  defineRoute('POST /api/kiosk/pair', {
    summary: "Exchange a one-time pairing code for a kiosk's credential",
    permission: 'public',
    body: pairInputSchema,
    status: 201,
    response: pairingResultSchema,
    handle: ({ site, serverLink, body }) => (serverLink ? serverLink.pairKiosk(body) : pairKiosk(site, body)),
  }),
  defineRoute('GET /api/kiosk', {
    summary: "This kiosk's door",
    permission: 'kiosk:operate',
    response: kioskViewSchema,
    async handle({ site, actor }) {
      const door = await getDoor(site, actor.doorId)
      const policy = await loadPolicy(site.db, door.id, site.clock(), { kioskId: actor.id })
      return {
        site: (await getSettings(site)).name,
        door,
        activeMode: policy.mode,
        isFallbackActive: policy.isFallbackActive,
        lockdown: policy.door.lockdown,
        simulated: door.lock.kind === 'simulated',
      }
    },
  }),
  defineRoute('PUT /api/kiosk/camera', {
    summary: "Report that this kiosk's camera has failed or recovered",
    permission: 'kiosk:operate',
    body: cameraReportSchema,
    handle: ({ site, entry, actor, body }) => reportCamera(site, entry, actor, body),
  }),
  defineRoute('POST /api/kiosk/attempts', {
    ...stepOptions,
    summary: 'Begin an attempt, by a tap or a card',
    body: startAttemptSchema.nullish(),
    handle: (context) => admitAttempt(context, context.body ?? {}),
  }),
  defineRoute('POST /api/kiosk/attempts/frame', {
    ...stepOptions,
    ...frameOptions,
    summary: "Send the camera's next frame, with the last step's token",
    headers: z.looseObject({ 'x-attempt-token': z.string().min(1) }),
    handle(context) {
      const input = { token: context.headers['x-attempt-token'], frame: context.body }
      return runAttemptStep(context, 'frame', () =>
        submitFrame(context.site, context.entry, context.actor, input),
      )
    },
  }),
  defineRoute('POST /api/kiosk/attempts/confirm', {
    ...stepOptions,
    summary: 'Confirm an attempt by card or PIN',
    body: confirmAttemptSchema,
    handle: (context) =>
      runAttemptStep(context, 'other', () =>
        confirmAttempt(context.site, context.entry, context.actor, context.body),
      ),
  }),
]
