/** Parses the payloads of contacts, exit buttons and readers. */
import { z } from 'zod'

/** The largest difference, in either direction, between a message's `at` and the server's clock. */
export const MAX_MESSAGE_AGE_MS = 5000

/** `pulse` is a press whose release is not reported. */
export type InputLevel = 'on' | 'off' | 'pulse'

const LEVELS = new Map<string, InputLevel>([
  ...['on', 'open', 'opened', 'true', '1'].map((word) => [word, 'on'] as const),
  ...['off', 'closed', 'close', 'false', '0', 'released'].map((word) => [word, 'off'] as const),
  ...['press', 'pressed'].map((word) => [word, 'pulse'] as const),
])

/** Seconds or milliseconds since 1970, as milliseconds. The ranges are distinct from 1973 to 5138. */
const timestampSchema = z.number().transform((time) => (time < 1e11 ? time * 1000 : time))
const scalarSchema = z.union([z.string(), z.number(), z.boolean()])
const levelObjectSchema = z.object({
  state: scalarSchema.optional(),
  /** Zigbee2MQTT's field, which is true while the door is closed. */
  contact: z.boolean().optional(),
  at: timestampSchema.optional(),
})

const textSchema = z.union([z.string().min(1).max(100), z.int().min(0).transform(String)])
const readerMessageSchema = z
  .object({
    id: textSchema.pipe(z.string().regex(/^[!-~]+$/)),
    at: timestampSchema,
    card: textSchema.optional(),
    bits: z.int().optional(),
    value: textSchema
      .pipe(z.string().regex(/^(\d+|0x[\da-f]+)$/i))
      .transform(BigInt)
      .optional(),
    pin: z.string().min(1).max(100).optional(),
  })
  .refine(({ card, bits, value, pin }) =>
    bits === undefined && value === undefined
      ? card !== undefined || pin !== undefined
      : bits !== undefined && value !== undefined && card === undefined,
  )

export type ReaderMessage = z.output<typeof readerMessageSchema>

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text)
  } catch {
    return text
  }
}

/** Returns undefined unless `payload` is a known word, or JSON with one as its `state`. */
export function parseLevel(payload: string): { level: InputLevel; at?: number } | undefined {
  const json = parseJson(payload)
  const {
    state = scalarSchema.safeParse(json).data,
    contact,
    at,
  } = levelObjectSchema.safeParse(json).data ?? {}
  const level = LEVELS.get(String(contact === undefined ? state : !contact).toLowerCase())
  return level && { level, at }
}

export const parseReaderMessage = (payload: string): ReaderMessage | undefined =>
  readerMessageSchema.safeParse(parseJson(payload)).data
