/** A kiosk's report that its camera has failed or recovered. */
import { recordEvent } from '../audit/record.ts'
import type { Actor, Site } from '../context.ts'
import type { Services } from '../faces/services.ts'
import { requirePermission } from '../policy/permissions.ts'
import { finalizeAttempt } from './finalize.ts'
import type { CameraReport } from './schemas.ts'
import { runAttemptStep } from './step.ts'

/** Stores the camera's state, logs a change of it, and ends the attempt of `token` if the camera failed. */
export async function reportCamera(
  site: Site,
  services: Services,
  kiosk: Actor,
  { working, token }: CameraReport,
): Promise<void> {
  requirePermission(kiosk, 'kiosk:operate')
  await site.write(async (trx) => {
    const changed = await trx
      .updateTable('kiosks')
      .set({ cameraFailedAt: working ? null : site.clock() })
      .where('id', '=', kiosk.id)
      .where('cameraFailedAt', working ? 'is not' : 'is', null)
      .returning('id')
      .executeTakeFirst()
    const kind = working ? 'kiosk.camera-recovered' : 'kiosk.camera-failed'
    if (changed) await recordEvent(site, trx, { kind, actor: kiosk, doorId: kiosk.doorId })
  })
  if (working || token === undefined) return
  await runAttemptStep(site, services, kiosk, token, (attempt) =>
    finalizeAttempt(site, services, attempt, {
      failure: attempt.stage === 'challenge' ? 'camera-failed' : 'bad-token',
    }),
  )
}
