import { z } from 'zod'
import { InputError } from '../../core/index.ts'
import { settingsChangeSchema } from '../policy/schemas.ts'
import { expectedVersionSchema, versionSchema } from '../version.ts'

const MAX_PASSWORD_LENGTH = 256

export const roleSchema = z.enum(['administrator', 'operator', 'auditor'])

/** A username at sign-in. Its format is not validated, because a validation error would help an attacker. */
const signInUsernameSchema = z
  .string()
  .max(100)
  .overwrite((name) => name.normalize('NFKC').trim().toLowerCase())
const signInPasswordSchema = z.string().max(MAX_PASSWORD_LENGTH)

export const usernameSchema = signInUsernameSchema.regex(
  /^[\p{L}\p{N}][\p{L}\p{M}\p{N}._@+-]*$/u,
  'Use letters and digits, and after the first also . _ @ + or -, with no spaces.',
)
export const passwordSchema = signInPasswordSchema
  .min(12, 'Use at least 12 characters. A few unrelated words make a good password.')
  .refine((password) => new Set(password).size >= 5, 'Use at least 5 different characters.')

export const accountSchema = z.object({
  id: z.string(),
  username: z.string(),
  role: roleSchema,
  disabled: z.boolean(),
  method: z.enum(['password', 'password-and-totp', 'oidc']).describe('How the account signs in.'),
  createdAt: z.number(),
  version: versionSchema,
})
export const newAccountSchema = z.object({
  username: usernameSchema,
  password: passwordSchema,
  role: roleSchema,
})
export const accountChangeSchema = z
  .object({ role: roleSchema, disabled: z.boolean(), password: passwordSchema, removeTotp: z.literal(true) })
  .partial()
  .extend({ version: expectedVersionSchema })
export const setupSchema = z.object({
  token: z.string().max(200),
  siteName: settingsChangeSchema.shape.name,
  timeZone: settingsChangeSchema.shape.timeZone,
  username: usernameSchema,
  password: passwordSchema,
})
/** Apps display a code as two groups of digits. */
const totpCodeSchema = z
  .string()
  .max(20)
  .overwrite((code) => code.normalize('NFKC').replace(/\s/g, ''))
  .regex(/^\d{6}$/, 'A code is 6 digits.')
export const signInSchema = z.object({
  username: signInUsernameSchema,
  password: signInPasswordSchema,
  code: totpCodeSchema.optional().describe('From the authenticator app, if the account has one.'),
})
export const totpSecretSchema = z.object({ secret: z.string(), uri: z.string() })
export const totpRemovalSchema = z.object({ current: signInPasswordSchema, code: totpCodeSchema })
export const totpActivationSchema = totpRemovalSchema.extend({
  secret: z.string().regex(/^[A-Z2-7]{32}$/, 'Must be 160 bits in base32.'),
})
export const passwordChangeSchema = z.object({ current: signInPasswordSchema, password: passwordSchema })

export type Account = z.infer<typeof accountSchema>
export type NewAccount = z.infer<typeof newAccountSchema>
export type AccountChange = z.infer<typeof accountChangeSchema>
export type Setup = z.infer<typeof setupSchema>
export type SignIn = z.infer<typeof signInSchema>
export type PasswordChange = z.infer<typeof passwordChangeSchema>
export type TotpSecret = z.infer<typeof totpSecretSchema>
export type TotpActivation = z.infer<typeof totpActivationSchema>
export type TotpRemoval = z.infer<typeof totpRemovalSchema>

export function parseInput<T>(schema: z.ZodType<T>, input: unknown): T {
  const result = schema.safeParse(input)
  if (result.success) return result.data
  throw new InputError(
    result.error.issues.map(({ path, message }) => `${path.join('.')}: ${message}`).join(' '),
  )
}
