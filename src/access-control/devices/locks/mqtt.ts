import type { IClientPublishOptions, IConnackPacket } from 'mqtt'
import type { LockConfigFor, SourceFor } from './config.ts'
import type { Deadline } from './deadline.ts'
import type { DeviceDriver } from './driver.ts'
import { LockError } from './errors.ts'
import { getAvailabilityFault, getClientOptions, translateConnectError } from './mqtt-client.ts'
import { watchMqttInput } from './mqtt-input.ts'
import type { UnlockContext, UnlockResult } from './unlock.ts'

export type MqttConfig = LockConfigFor<'mqtt'>

export interface MqttMessage extends Pick<IClientPublishOptions, 'retain' | 'properties'> {
  readonly topic: string
  readonly payload: string
}

/** Percent-encoding removes "/", "+", "#" and NUL, so `doorId` is always exactly one topic level. */
export const getDoorTopic = (broker: MqttConfig, doorId: string, leaf: 'unlock' | 'lock' | 'event'): string =>
  `${broker.prefix}/${encodeURIComponent(doorId)}/${leaf}`

/**
 * Connects, publishes at QoS 0 and disconnects. The CONNACK proves that the broker is alive just before
 * `createMessages` is called, and without a persistent session nothing can be redelivered later. Returns the retained
 * payload of `retainedTopic`, if that is given and has one.
 */
export async function publishMessages(
  broker: MqttConfig,
  deadline: Deadline,
  createMessages: () => MqttMessage[],
  retainedTopic?: string,
): Promise<string | undefined> {
  const { MqttClient } = await import('mqtt')
  const client = new MqttClient(
    () => deadline.connect(new URL(broker.url), { ca: broker.ca || undefined }),
    getClientOptions(broker),
  )
  const connectionLost = new Promise<never>((_, reject) => {
    client.on('error', (error) => reject(translateConnectError(error)))
    client.on('close', () => {
      client.end(true)
      reject(new LockError('The broker closed the connection. Check its port, and that it speaks MQTT 5.'))
    })
  })
  const { properties } = await Promise.race([
    connectionLost,
    new Promise<IConnackPacket>((resolve) => client.once('connect', resolve)),
  ])
  // Such a broker closes the connection on a retained message, which would lose the messages after it.
  const canRetain = properties?.retainAvailable !== false

  let retainedPayload: string | undefined
  client.on('message', (_, payload) => (retainedPayload = payload.toString().trim()))
  if (retainedTopic) await Promise.race([connectionLost, client.subscribeAsync(retainedTopic, { qos: 0 })])

  deadline.requireRemainingMs()
  const writes = createMessages().map(({ topic, payload, ...options }) =>
    client.publishAsync(topic, payload, { ...options, qos: 0, retain: canRetain && options.retain }),
  )
  // QoS 0 has no acknowledgement, but the broker reads packets in order, so a PINGRESP proves that it read
  // the messages.
  const pingResponse = new Promise<void>((resolve) => {
    client.on('packetreceive', ({ cmd }) => cmd === 'pingresp' && resolve())
  })
  client.sendPing()
  await Promise.race([connectionLost, Promise.all([...writes, pingResponse])])
  // Sends DISCONNECT. It is not awaited, because the messages are already delivered.
  client.end()
  return retainedPayload
}

async function unlockMqtt(broker: MqttConfig, context: UnlockContext): Promise<UnlockResult> {
  const { id, doorId, seconds, expiresAt, deadline } = context
  await publishMessages(broker, deadline, () => {
    const messageExpiryInterval = Math.max(1, Math.floor(deadline.requireRemainingMs() / 1000))
    const payload = JSON.stringify({ id, doorId, seconds, expiresAt })
    context.onSend()
    return [
      {
        topic: getDoorTopic(broker, doorId, 'unlock'),
        payload,
        retain: false,
        properties: { messageExpiryInterval },
      },
    ]
  })
  return { outcome: 'sent', detail: 'The broker read the unlock. MQTT does not say whether a lock heard it.' }
}

export const mqttDriver: DeviceDriver<MqttConfig, SourceFor<'mqtt'>> = {
  async check(broker, deadline) {
    const availability = await publishMessages(broker, deadline, () => [], broker.availabilityTopic)
    const fault = getAvailabilityFault(availability ?? '')
    if (fault) throw new LockError(fault)
    if (availability) return 'The broker reports that the lock is online.'
    return 'The broker accepted the connection, but cannot say whether a lock listens.'
  },
  unlock: unlockMqtt,
  async lock(broker, deadline, doorId) {
    const message = { topic: getDoorTopic(broker, doorId, 'lock'), payload: JSON.stringify({ doorId }) }
    await publishMessages(broker, deadline, () => [message])
    return 'sent'
  },
  watch: watchMqttInput,
}
