import type { MqttClient } from 'mqtt'
import type { SourceFor } from './config.ts'
import type { InputListener } from './driver.ts'
import { formatLockError } from './errors.ts'
import { getAvailabilityFault, getClientOptions, translateConnectError } from './mqtt-client.ts'

const MAX_PACKET_BYTES = 8192

/** Subscribes at QoS 0 without a session, so that the broker queues nothing during an outage. */
export function watchMqttInput(source: SourceFor<'mqtt'>, listener: InputListener): Disposable {
  const { topic, availabilityTopic } = source
  let client: MqttClient | undefined
  let isDisposed = false

  async function subscribe(connected: MqttClient): Promise<void> {
    await connected.subscribeAsync(topic, { qos: 0, rap: listener.retainAsPublished ?? false })
    listener.onFault(null)
    if (availabilityTopic) await connected.subscribeAsync(availabilityTopic, { qos: 0 })
  }

  async function connect(): Promise<void> {
    const { default: mqtt } = await import('mqtt')
    if (isDisposed) return
    const connection = (client = mqtt.connect(source.url, {
      ...getClientOptions(source),
      ...(source.ca && { ca: source.ca }),
      reconnectPeriod: 1000,
      reconnectOnConnackError: true,
      connectTimeout: 5000,
      resubscribe: false,
      properties: { maximumPacketSize: MAX_PACKET_BYTES },
    }))
    const reply = (payload: string): void =>
      void connection.publish(`${topic}/result`, payload, { qos: 0 }, () => {})
    connection.on('connect', () =>
      subscribe(connection).catch(() =>
        listener.onFault("The broker refused the subscription. Check the user's access to the topic."),
      ),
    )
    connection.on('offline', () => listener.onFault('The broker cannot be reached.'))
    connection.on('error', (error) => listener.onFault(formatLockError(translateConnectError(error))))
    connection.on('message', (messageTopic, bytes, { retain }) => {
      if (isDisposed) return
      const payload = bytes.toString().trim()
      if (messageTopic === topic) listener.onMessage({ payload, isRetained: retain, reply })
      else listener.onFault(getAvailabilityFault(payload))
    })
  }

  connect().catch((error: unknown) => listener.onFault(formatLockError(error)))
  return {
    [Symbol.dispose]() {
      isDisposed = true
      client?.end(true)
    },
  }
}
