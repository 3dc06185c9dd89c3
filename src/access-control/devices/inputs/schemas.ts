import { z } from 'zod'
import { createTextSchema } from '../../people/fields.ts'
import { expectedVersionSchema, versionSchema } from '../../version.ts'
import { sourceSchema, sourceViewSchema } from '../locks/config.ts'

const kindSchema = z.enum(['contact', 'exit-button', 'reader'])

/** The encrypted part of a device. */
export const deviceConfigSchema = z.object({
  source: sourceSchema,
  inverted: z
    .boolean()
    .default(false)
    .describe('Contacts and exit buttons: whether ON means closed, or released.'),
  heldOpenSeconds: z
    .int()
    .min(0)
    .max(86_400)
    .default(30)
    .describe('Contacts: how long the door may stay open. 0 turns the alarm off.'),
  forcedOpenAlarm: z
    .boolean()
    .default(true)
    .describe('Contacts: whether an opening without an unlock or an exit request raises an alarm.'),
  cardFormat: z
    .enum(['facility-and-number', 'number'])
    .default('facility-and-number')
    .describe(
      'Readers: whether a Wiegand frame is the card "12:345", or all its data bits as one decimal number.',
    ),
})
export const deviceInputSchema = deviceConfigSchema
  .extend({ kind: kindSchema, name: createTextSchema(100), version: expectedVersionSchema })
  .refine(({ kind, source }) => kind !== 'reader' || source.kind === 'mqtt', {
    path: ['source', 'kind'],
    error: 'A reader must report over MQTT.',
  })
export const deviceSchema = deviceConfigSchema.extend({
  id: z.string(),
  kind: kindSchema,
  name: z.string(),
  source: sourceViewSchema,
  active: z
    .boolean()
    .nullable()
    .describe('Whether the contact is open, or the button pressed. Null if unknown.'),
  changedAt: z.number().nullable().describe('Its latest change or card.'),
  fault: z.string().nullable(),
  version: versionSchema,
})
export const deviceListSchema = z.object({ items: z.array(deviceSchema) })

export type DeviceConfig = z.output<typeof deviceConfigSchema>
export type DeviceInput = z.input<typeof deviceInputSchema>
export type Device = z.output<typeof deviceSchema>
