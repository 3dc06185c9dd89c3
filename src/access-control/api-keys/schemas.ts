import { z } from 'zod'
import { roleSchema } from '../accounts/schemas.ts'
import { nameSchema } from '../people/fields.ts'

export const apiKeySchema = z.object({
  id: z.string(),
  name: z.string(),
  role: roleSchema.nullable(),
  collection: z.string().nullable().describe("The collection's name"),
  createdAt: z.number(),
  lastUsedAt: z.number().nullable(),
})
export const createdApiKeySchema = apiKeySchema.extend({ key: z.string().describe('Shown only now') })
export const newApiKeySchema = z
  .object({
    name: nameSchema.optional().describe("What the key is for. Default: its role or its collection's name"),
    role: roleSchema.optional(),
    collection: nameSchema
      .optional()
      .describe('The name of a collection, which is created if it does not exist'),
  })
  .refine(({ role, collection }) => (role === undefined) !== (collection === undefined), {
    path: ['role'],
    message: 'Give either a role or a collection.',
  })
export const collectionSchema = z.object({
  id: z.string(),
  name: z.string(),
  descriptor: z.string().nullable().describe('The network of its examples. Null while it has none'),
  exampleCount: z.number(),
  createdAt: z.number(),
})

export type ApiKey = z.infer<typeof apiKeySchema>
export type CreatedApiKey = z.infer<typeof createdApiKeySchema>
export type NewApiKey = z.infer<typeof newApiKeySchema>
export type Collection = z.infer<typeof collectionSchema>
