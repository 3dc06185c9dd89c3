/** Turns the stored state of doors, kiosks and devices into alarms. */
import { type AlarmCondition, setAlarm } from '../alarms/alarms.ts'
import type { AlarmKind } from '../alarms/kinds.ts'
import type { Database, Site } from '../context.ts'
import { parseLockFailure } from '../devices/lock-state.ts'

/** A kiosk polls every few seconds, and its `lastSeenAt` is written once a minute. */
export const KIOSK_OFFLINE_MS = 3 * 60_000

const KINDS: readonly AlarmKind[] = ['lock-fault', 'kiosk-offline', 'camera-fault']

async function listConditions(
  db: Database,
  doorIds: ReadonlySet<string>,
  now: number,
): Promise<AlarmCondition[]> {
  const conditions: AlarmCondition[] = []
  for (const { id, lockFailure } of await db.selectFrom('doors').select(['id', 'lockFailure']).execute()) {
    const failure = parseLockFailure(lockFailure)
    if (failure) conditions.push({ kind: 'lock-fault', subject: id, doorId: id, detail: failure.detail })
  }
  for (const kiosk of await db.selectFrom('kiosks').selectAll().execute()) {
    const subject = { subject: kiosk.id, doorId: kiosk.doorId }
    const name = kiosk.name ?? 'A kiosk'
    if (now - (kiosk.lastSeenAt ?? kiosk.pairedAt) > KIOSK_OFFLINE_MS)
      conditions.push({
        kind: 'kiosk-offline',
        ...subject,
        detail: `${name} has stopped contacting the server.`,
      })
    if (kiosk.cameraFailedAt !== null)
      conditions.push({ kind: 'camera-fault', ...subject, detail: `${name} cannot use its camera.` })
  }
  return conditions.filter(({ doorId }) => doorIds.has(doorId!))
}

/**
 * Raises and clears the alarms of the locks, kiosks and cameras of `doorIds`. A kiosk counts as offline only after
 * `startedAt` is long enough ago, because it cannot contact a stopped server.
 */
export async function updateDoorHealth(
  site: Site,
  doorIds: ReadonlySet<string>,
  startedAt: number,
): Promise<void> {
  async function listChanges(db: Database): Promise<[AlarmCondition, boolean][]> {
    const now = site.clock()
    const conditions = await listConditions(db, doorIds, now)
    const alarms = await db
      .selectFrom('alarms')
      .select(['kind', 'subject', 'doorId'])
      .where('clearedAt', 'is', null)
      .where('kind', 'in', KINDS)
      .execute()
    const getKey = ({ kind, subject }: AlarmCondition): string => `${kind} ${subject}`
    const [expectedKeys, activeKeys] = [new Set(conditions.map(getKey)), new Set(alarms.map(getKey))]
    const isStarting = now - startedAt < KIOSK_OFFLINE_MS
    const raised = conditions.filter(
      (item) => !activeKeys.has(getKey(item)) && !(isStarting && item.kind === 'kiosk-offline'),
    )
    const cleared = alarms.filter((alarm) => doorIds.has(alarm.doorId!) && !expectedKeys.has(getKey(alarm)))
    return [...raised, ...cleared].map((condition, index) => [condition, index < raised.length])
  }
  if ((await listChanges(site.db)).length === 0) return
  await site.write(async (trx) => {
    for (const [condition, isActive] of await listChanges(trx)) await setAlarm(site, trx, condition, isActive)
  })
}
