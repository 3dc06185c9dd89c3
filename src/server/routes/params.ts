import { z } from 'zod'
import { idSchema, MAX_FRAME_BYTES } from '../../access-control/index.ts'

export const idParamsSchema = z.object({ id: idSchema })

/** A non-empty binary request body. */
export const binaryBodySchema = z
  .any()
  .refine((body) => body instanceof Uint8Array && body.length > 0, 'The body is empty. Send the file itself.')
  .meta({ type: 'string', format: 'binary' }) as z.ZodType<Uint8Array>

export const frameOptions = { consumes: ['image/jpeg'], body: binaryBodySchema, limit: MAX_FRAME_BYTES }
