import { z } from 'zod'
import { ServiceError } from '../../../core/index.ts'

/**
 * Accepts only a scheme, host and port. Addresses are shown to administrators, so they must not contain
 * credentials.
 */
function createAddressSchema(schemes: readonly string[], example: string): z.ZodString {
  const isOrigin = (text: string): boolean => {
    const url = URL.parse(text)
    return (
      url !== null &&
      schemes.includes(url.protocol) &&
      url.hostname !== '' &&
      ['', '/'].includes(url.pathname) &&
      url.username + url.password + url.search + url.hash === ''
    )
  }
  const message = `Give an address such as ${example}, with no path. The user name and password have their own fields.`
  return z.string().trim().max(300).refine(isOrigin, message)
}

const topicPrefixSchema = z
  .string()
  .max(100)
  .regex(/^[\w.-]+(\/[\w.-]+)*$/, 'Use letters, digits, "_", "." and "-", with "/" between levels.')
const textSchema = z
  .string()
  .max(256)
  .regex(/^[^\p{Cc}\p{Cs}]*$/u, 'Remove the control characters.')
const topicSchema = textSchema
  .trim()
  .regex(/^[^#+$][^#+]*$/, 'Give one topic, without the wildcards "+" and "#" and without a leading "$".')
const relayAddressSchema = createAddressSchema(['http:', 'https:'], 'http://10.0.0.20')
const password = textSchema
  .optional()
  .describe('Never returned. On an edit, omit it to keep the stored one, or send "" to remove it.')

const simulatedSchema = z.object({ kind: z.literal('simulated') })
const mqttSchema = z.object({
  kind: z.literal('mqtt'),
  url: createAddressSchema(['mqtt:', 'mqtts:'], 'mqtts://broker.example:8883'),
  username: textSchema.optional(),
  ca: z.string().max(20_000).optional().describe("A private authority's certificate, as PEM."),
  prefix: topicPrefixSchema.default('facespace').describe('Unlocks go to <prefix>/<door id>/unlock.'),
  availabilityTopic: topicSchema.optional().describe("The topic of the device's last will."),
  discovery: z.boolean().default(true).describe("Announce the door's events to Home Assistant."),
  discoveryPrefix: topicPrefixSchema.default('homeassistant'),
})
const shellySchema = z.object({
  kind: z.literal('shelly'),
  url: relayAddressSchema,
  channel: z.int().min(0).max(255).default(0).describe("The switch's id, from 0."),
  fingerprint: z
    .string()
    .trim()
    .regex(
      /^[\da-f]{2}(:?[\da-f]{2}){31}$/i,
      "Give the certificate's SHA-256 fingerprint: 64 hexadecimal digits.",
    )
    .optional()
    .describe('For https: the SHA-256 fingerprint of the only certificate to accept.'),
})
const tasmotaSchema = z.object({
  kind: z.literal('tasmota'),
  url: relayAddressSchema,
  relay: z.int().min(1).max(8).default(1).describe('The number in Power<n>, from 1.'),
})
const esphomeSchema = z.object({
  kind: z.literal('esphome'),
  url: relayAddressSchema,
  name: textSchema
    .min(1)
    .refine(
      (name) => name.split('/').length <= 2 && !name.split('/').some((part) => /^\.{0,2}$/.test(part)),
      'Give the name of the entity, or for a sub-device <device>/<entity>.',
    )
    .describe("The lock entity's name, after <device>/ if it belongs to a sub-device."),
  username: textSchema.optional(),
  allowBasic: z
    .boolean()
    .default(false)
    .describe('Allow basic sign-in, which sends the password itself. Otherwise only digest is used.'),
})

export const lockConfigSchema = z
  .discriminatedUnion('kind', [
    simulatedSchema,
    mqttSchema.extend({ password }),
    shellySchema.extend({ password }),
    tasmotaSchema.extend({ password }),
    esphomeSchema.extend({ password }),
  ])
  .default({ kind: 'simulated' })

const hasPassword = z.boolean()

const mqttSourceSchema = mqttSchema
  .pick({ kind: true, url: true, username: true, ca: true, availabilityTopic: true })
  .extend({
    topic: topicSchema,
  })
const shellySourceSchema = shellySchema.omit({ channel: true }).extend({
  input: z.int().min(0).max(255).default(0).describe("The input's id, from 0."),
})
const tasmotaSourceSchema = tasmotaSchema.omit({ relay: true }).extend({
  input: z.int().min(1).max(28).default(1).describe('The number in Switch<n>, from 1.'),
})
const esphomeSourceSchema = esphomeSchema.extend({
  name: esphomeSchema.shape.name.describe(
    "The binary sensor's name, after <device>/ if it belongs to a sub-device.",
  ),
})

/** Where a contact, an exit button or a reader reports. */
export const sourceSchema = z.discriminatedUnion('kind', [
  mqttSourceSchema.extend({ password }),
  shellySourceSchema.extend({ password }),
  tasmotaSourceSchema.extend({ password }),
  esphomeSourceSchema.extend({ password }),
])
export const sourceViewSchema = z.discriminatedUnion('kind', [
  mqttSourceSchema.extend({ hasPassword }),
  shellySourceSchema.extend({ hasPassword }),
  tasmotaSourceSchema.extend({ hasPassword }),
  esphomeSourceSchema.extend({ hasPassword }),
])

export type Source = z.output<typeof sourceSchema>
export type SourceFor<Kind extends Source['kind']> = Extract<Source, { kind: Kind }>

/** A lock's configuration as the API returns it, without the password. */
export const lockViewSchema = z.discriminatedUnion('kind', [
  simulatedSchema,
  mqttSchema.extend({ hasPassword }),
  shellySchema.extend({ hasPassword }),
  tasmotaSchema.extend({ hasPassword }),
  esphomeSchema.extend({ hasPassword }),
])

export type LockConfig = z.output<typeof lockConfigSchema>
export type LockInput = z.input<typeof lockConfigSchema>
export type LockView = z.output<typeof lockViewSchema>
export type LockConfigFor<Kind extends LockConfig['kind']> = Extract<LockConfig, { kind: Kind }>

export function redactLockConfig(config: LockConfig): LockView {
  if (config.kind === 'simulated') return config
  const { password: secret, ...publicFields } = config
  return { ...publicFields, hasPassword: Boolean(secret) }
}

/**
 * Identifies the endpoint that would receive the password. It includes `ca` and `fingerprint`, which determine who can
 * authenticate as that host.
 */
function getPasswordRecipient(config: Exclude<LockConfig, { kind: 'simulated' }> | Source): string {
  const { protocol, host } = new URL(config.url)
  return JSON.stringify([
    config.kind,
    protocol,
    host,
    ('ca' in config && config.ca) || ('fingerprint' in config && config.fingerprint) || '',
  ])
}

/**
 * Copies the password of `stored` into `edited` if that omits it. Throws if the endpoint changed, because an
 * editor could otherwise obtain the password by pointing the lock at their own host.
 */
export function mergeStoredPassword<Config extends LockConfig | Source>(
  edited: Config,
  stored: LockConfig | Source,
  subject: string = 'lock',
): Config {
  const config: LockConfig | Source = edited
  if (config.kind === 'simulated' || config.password !== undefined) return edited
  if (stored.kind !== config.kind || !stored.password) return edited
  if (getPasswordRecipient(config) === getPasswordRecipient(stored))
    return { ...edited, password: stored.password }
  throw new ServiceError(
    'invalid',
    `The ${subject}'s address or certificate has changed. Enter its password again, or remove the password.`,
  )
}
