import { Mutex } from 'async-mutex'
import { Deadline } from './deadline.ts'
import { getDoorTopic, type MqttConfig, type MqttMessage, publishMessages } from './mqtt.ts'
import { DOOR_EVENTS, type DoorEvent, type DoorWithLock } from './unlock.ts'

const PUBLISH_TIMEOUT_MS = 2000
const RETRY_DELAY_MS = 15_000

interface Entity {
  readonly broker: MqttConfig
  readonly message: MqttMessage
}

/**
 * Declares an event entity only. A lock entity would let Home Assistant bypass the access rules and the audit
 * log.
 */
function createDiscoveryMessage(door: DoorWithLock, broker: MqttConfig): MqttMessage {
  // Home Assistant allows only letters, digits, "_" and "-" in this topic level.
  const objectId = door.id.replace(/[^a-z\d-]/gi, (character) => `_${character.charCodeAt(0)}_`)
  const uniqueId = `facespace_${objectId}`
  const payload = JSON.stringify({
    name: 'Entry',
    unique_id: uniqueId,
    state_topic: getDoorTopic(broker, door.id, 'event'),
    event_types: DOOR_EVENTS,
    device: { identifiers: [uniqueId], name: door.name },
    origin: { name: 'facespace' },
  })
  return { topic: `${broker.discoveryPrefix}/event/facespace/${objectId}/config`, payload, retain: true }
}

/** Synchronizes the brokers' retained discovery messages with the doors, and publishes door events. */
export class HomeAssistant {
  private entities = new Map<string, Entity>()
  private readonly pending = new Map<string, Entity>()
  private readonly flushMutex = new Mutex()
  private retryTimer: NodeJS.Timeout | undefined
  private readonly clock: () => number

  constructor(clock: () => number) {
    this.clock = clock
  }

  syncDoors(doors: readonly DoorWithLock[]): Promise<void> {
    const previous = this.entities
    this.entities = new Map()
    for (const door of doors) {
      const broker = door.config
      if (broker.kind !== 'mqtt' || !broker.discovery) continue
      const message = createDiscoveryMessage(door, broker)
      this.entities.set(`${new URL(broker.url).host} ${message.topic}`, { broker, message })
    }
    for (const [key, { broker, message }] of previous) {
      if (!this.entities.has(key)) this.pending.set(key, { broker, message: { ...message, payload: '' } })
    }
    for (const [key, entity] of this.entities) {
      if (JSON.stringify(entity) !== JSON.stringify(previous.get(key))) this.pending.set(key, entity)
    }
    return this.flush()
  }

  /** Drops `event` if it cannot be published now, because automations would treat a late event as current. */
  async publishEvent(door: DoorWithLock, event: DoorEvent): Promise<void> {
    const broker = door.config
    if (broker.kind !== 'mqtt' || !broker.discovery) return
    await this.tryPublish(broker, [
      // Republished because a broker without persistence loses retained messages on restart.
      createDiscoveryMessage(door, broker),
      {
        topic: getDoorTopic(broker, door.id, 'event'),
        payload: JSON.stringify({ event_type: event }),
        properties: { messageExpiryInterval: PUBLISH_TIMEOUT_MS / 1000 },
      },
    ])
  }

  async close(): Promise<void> {
    await this.flushMutex.runExclusive(() => clearTimeout(this.retryTimer))
  }

  /** Flushes are serialized, so that a discovery message cannot arrive after its own removal. */
  private flush(): Promise<void> {
    return this.flushMutex.runExclusive(async () => {
      clearTimeout(this.retryTimer)
      const batches = Map.groupBy(this.pending, ([, { broker }]) => JSON.stringify(broker))
      await Promise.all(batches.values().map((batch) => this.sendBatch(batch)))
      if (this.pending.size > 0) this.retryTimer = setTimeout(() => void this.flush(), RETRY_DELAY_MS).unref()
    })
  }

  private async sendBatch(batch: [string, Entity][]): Promise<void> {
    const messages = batch.map(([, entity]) => entity.message)
    if (!(await this.tryPublish(batch[0]![1].broker, messages))) return
    for (const [key, entity] of batch) if (this.pending.get(key) === entity) this.pending.delete(key)
  }

  private tryPublish(broker: MqttConfig, messages: MqttMessage[]): Promise<boolean> {
    return Deadline.run(this.clock, this.clock() + PUBLISH_TIMEOUT_MS, (deadline) =>
      publishMessages(broker, deadline, () => messages),
    ).then(
      () => true,
      () => false,
    )
  }
}
