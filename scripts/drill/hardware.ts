/** The doors' simulated locks and contacts, on one MQTT connection that reconnects after an outage. */
import { connectAsync } from 'mqtt'
import type { PublishedOpening, ReceivedUnlock } from './observations.ts'
import type { DrillDoor } from './site.ts'

const OPEN_DURATION_MS = 300
/** Longer than the time within which a reopening counts as a bounce. */
const MIN_OPENING_INTERVAL_MS = 1500
const FORCED_OPENING_INTERVAL_MS = 2000

export interface Hardware {
  /** Every unlock command, including those that a real lock would ignore. */
  readonly unlocks: readonly ReceivedUnlock[]
  readonly openings: readonly PublishedOpening[]
  close(): Promise<void>
}

/** A door with a contact is opened after an unlock. If it is in lockdown, it is forced open instead. */
export async function connectHardware(brokerUrl: string, doors: readonly DrillDoor[]): Promise<Hardware> {
  const [unlocks, openings]: [ReceivedUnlock[], PublishedOpening[]] = [[], []]
  const client = await connectAsync(brokerUrl, {
    protocolVersion: 5,
    reconnectPeriod: 20,
    queueQoSZero: false,
  })
  const lastOpenedAt = new Map(doors.filter(({ hasContact }) => hasContact).map(({ id }) => [id, 0]))
  function openDoor(doorId: string, isForced: boolean): void {
    const sentAt = Date.now()
    if (sentAt - (lastOpenedAt.get(doorId) ?? Infinity) < MIN_OPENING_INTERVAL_MS) return
    lastOpenedAt.set(doorId, sentAt)
    openings.push({
      doorId,
      controllerId: doors.find(({ id }) => id === doorId)!.controllerId,
      sentAt,
      isForced,
    })
    const publish = (payload: string): unknown => client.publish(`contacts/${doorId}`, payload, () => {})
    publish('ON')
    setTimeout(publish, OPEN_DURATION_MS, 'OFF')
  }
  client.on('error', () => {})
  client.on('message', (topic, payload) => {
    const { id, expiresAt } = JSON.parse(String(payload)) as ReceivedUnlock
    const doorId = topic.split('/')[1]
    unlocks.push({ id, expiresAt, doorId, receivedAt: Date.now() })
    openDoor(doorId, false)
  })
  await client.subscribeAsync('facespace/+/unlock', { qos: 1 })
  const timer = setInterval(() => {
    for (const { id, kind } of doors) if (kind === 'lockdown') openDoor(id, true)
  }, FORCED_OPENING_INTERVAL_MS)
  return { unlocks, openings, close: () => (clearInterval(timer), client.endAsync(true)) }
}
