import { z } from 'zod'
import { isLoopback } from '../../../platform/node/index.ts'
import { createTextSchema } from '../../people/fields.ts'

export const isLoopbackUrl = ({ hostname }: URL): boolean => isLoopback(hostname.replace(/[[\]]/g, ''))

function isIssuerUrl(text: string): boolean {
  const url = URL.parse(text)
  // Given the URL of a discovery document, the client library would not verify its issuer.
  if (!url || url.username || url.password || /[?#]|\/\.well-known\//.test(url.href)) return false
  return url.protocol === 'https:' || (url.protocol === 'http:' && isLoopbackUrl(url))
}

const groupListSchema = z.array(createTextSchema(500)).max(100).default([])

const publicOidcSchema = z.object({
  name: createTextSchema(60).describe('Shown on the sign-in button.'),
  issuer: z
    .string()
    .trim()
    .max(500)
    .refine(isIssuerUrl, 'Give the https:// issuer URL, without /.well-known/openid-configuration.'),
  clientId: createTextSchema(500),
  clientAuthentication: z.enum(['client_secret_post', 'client_secret_basic']).default('client_secret_post'),
  scope: createTextSchema(500)
    .refine((scope) => scope.split(' ').includes('openid'), 'Must include openid.')
    .default('openid profile email'),
  groupsClaim: createTextSchema(200)
    .default('groups')
    .describe('The name of a claim, or a path such as realm_access.roles.'),
  roleGroups: z
    .object({ administrator: groupListSchema, operator: groupListSchema, auditor: groupListSchema })
    .refine((groups) => Object.values(groups).flat().length > 0, 'Give at least one group a role.')
    .describe("The provider's groups that get each role. The first role that matches applies."),
})

export const oidcInputSchema = publicOidcSchema.extend({
  clientSecret: z
    .string()
    .max(1000)
    .optional()
    .describe('Never returned. On an edit, omit it to keep the stored one, or send "" for a public client.'),
})
export const oidcSettingsSchema = z.object({
  oidc: publicOidcSchema.extend({ hasClientSecret: z.boolean() }).nullable(),
})
export const oidcCallbackSchema = z.object({
  query: z.string().max(10_000).describe('The query string with which the provider redirected to /admin/.'),
})

export type OidcInput = z.input<typeof oidcInputSchema>
export type OidcConfig = z.output<typeof oidcInputSchema>
export type OidcSettings = z.infer<typeof oidcSettingsSchema>
