/** The parameters and bodies of CompreFace's REST API, under its own field names. */
import { z } from 'zod'
import { normalizeLabel } from '../../core/index.ts'

export const MAX_IMAGE_BYTES = 10 * 2 ** 20
export const MAX_SUBJECT_LENGTH = 255
const MAX_PREDICTION_COUNT = 1000
const MAX_EMBEDDING_COUNT = 100

/** Clients send an unset parameter as an empty one. */
const toOptional = <T>(schema: z.ZodType<T>): z.ZodType<T | undefined> =>
  z.preprocess((value) => (value === '' ? undefined : value), schema.optional())

export const subjectSchema = z
  .string()
  .overwrite((name) => normalizeLabel(name.toWellFormed()))
  .min(1, 'Give a name.')
  .max(MAX_SUBJECT_LENGTH)
  .regex(/^\P{Cc}*$/u, 'Remove the control characters.')
export const imageIdSchema = z
  .string()
  .toLowerCase()
  .regex(/^[ -~]{1,100}$/, 'Give an image_id.')
export const imageIdParamsSchema = z.object({ image_id: imageIdSchema })
export const subjectFieldSchema = z.object({ subject: subjectSchema })
export const exampleSchema = z.object({ image_id: z.string(), subject: z.string() })

/** Base64 has no dot, so this is a file's name in place of its content. */
const FILE_NAME = /\.\w+$/

export const imageSchema = z
  .preprocess(
    (value) =>
      typeof value === 'string' && !FILE_NAME.test(value.slice(-6))
        ? Buffer.from(value.replace(/^data:[^,]*,/, ''), 'base64')
        : value,
    z.custom<Uint8Array>(
      (value) => value instanceof Uint8Array,
      'Send one image file, as with curl -F file=@photo.jpg, or its base64 text.',
    ),
  )
  .refine((bytes) => !(bytes?.length > MAX_IMAGE_BYTES), `Send at most ${MAX_IMAGE_BYTES / 2 ** 20} MB.`)
  .describe('An image: a file of a multipart form, or base64 text in JSON')
export const fileBodySchema = z.object({ file: imageSchema })

const vectorSchema = z.array(z.number()).min(1).max(4096)
export const vectorsSchema = z.array(vectorSchema).min(1).max(MAX_EMBEDDING_COUNT)
export const embeddingPairsSchema = z.object({ source: vectorSchema, targets: vectorsSchema })

export const faceQuerySchema = z.object({
  limit: toOptional(z.coerce.number().int().min(0)).describe('The most faces, largest first. 0 means all'),
  det_prob_threshold: toOptional(z.coerce.number().min(0).max(1)),
  face_plugins: z.string().optional().describe('Any of landmarks, pose and calculator, with commas'),
  status: toOptional(z.stringbool()),
  detect_faces: toOptional(z.stringbool()).describe('false if the image is one cropped face'),
})
export const predictionQuerySchema = z.object({
  prediction_count: toOptional(z.coerce.number().int().min(-1))
    .refine((count) => count !== 0, 'Give 1 or more, or -1 for as many as possible.')
    .transform((count = 1) => (count < 0 ? MAX_PREDICTION_COUNT : Math.min(count, MAX_PREDICTION_COUNT))),
})
export const exampleQuerySchema = z.object({
  subject: toOptional(subjectSchema),
  page: toOptional(
    z.coerce
      .number()
      .int()
      .min(0)
      .max(2 ** 31),
  ),
  size: toOptional(z.coerce.number().int().min(1)),
})

export const similaritySchema = z.object({
  similarity: z.number().describe('From 0 to 1. One impostor in 1,000 reaches 0.5'),
  verdict: z.enum(['known', 'unknown']),
})
export const subjectMatchesSchema = z.array(z.object({ subject: z.string(), similarity: z.number() }))
export const faceSchema = z.object({
  box: z.record(z.enum(['probability', 'x_min', 'y_min', 'x_max', 'y_max']), z.number()),
  landmarks: z.array(z.array(z.number())).optional(),
  pose: z.record(z.enum(['pitch', 'roll', 'yaw']), z.number()).optional(),
  embedding: z.array(z.number()).optional(),
  execution_time: z.record(z.string(), z.number()).optional(),
})
export const pluginVersionsSchema = z.record(z.string(), z.string()).optional()

export type FaceQuery = z.output<typeof faceQuerySchema>
export type FaceFields = z.output<typeof faceSchema>
