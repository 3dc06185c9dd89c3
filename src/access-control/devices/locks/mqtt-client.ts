import { randomBytes } from 'node:crypto'
import type { IClientOptions } from 'mqtt'
import { LockError } from './errors.ts'

/** Options for a client that has no session and no offline queue, so that nothing is delivered late. */
export function getClientOptions({
  username,
  password,
}: {
  username?: string
  password?: string
}): IClientOptions {
  return {
    protocolVersion: 5,
    clientId: `facespace${randomBytes(7).toString('hex')}`,
    clean: true,
    reconnectPeriod: 0,
    queueQoSZero: false,
    keepalive: 10,
    // MQTT.js's debugging output would print the CONNECT packet, with its password.
    log: () => {},
    ...(username ? { username } : {}),
    ...(username && password ? { password } : {}),
  }
}

export function translateConnectError(error: Error): Error {
  const { code } = error as { code?: unknown }
  if (typeof code !== 'number') return error
  return new LockError(
    `The broker refused the connection (reason ${code}). Check the user name and password, and that it speaks MQTT 5.`,
  )
}

/** Recognizes the payloads that ESPHome, Tasmota, Shelly and Zigbee2MQTT publish as their last will. */
export const getAvailabilityFault = (payload: string): string | null =>
  /^(offline|false|0|\{.*"offline".*\})$/i.test(payload)
    ? 'The broker reports that the device is offline.'
    : null
