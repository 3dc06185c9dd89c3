/** The permission table. The routes, the domain and the pages' menus all use it, and whatever it omits is denied. */
import { z } from 'zod'
import { ServiceError } from '../../core/index.ts'
import type { Actor } from '../context.ts'
import type { Role } from '../storage/schema.ts'

/** What a permission is granted to: the role of an account or an API key, or the kind of any other actor. */
export type Principal = Role | Exclude<Actor['kind'], 'account' | 'api-key'>

/** `system` is the server itself and the commands run on its console. It cannot authenticate over HTTP. */
export const PERMISSIONS = {
  'session:manage': ['administrator', 'operator', 'auditor'],
  'accounts:manage': ['administrator', 'system'],
  /** API keys and the recognition API's collections. */
  'api-keys:manage': ['administrator', 'system'],
  'collection:use': ['collection-key'],
  'settings:read': ['administrator', 'operator', 'auditor', 'system'],
  'settings:write': ['administrator', 'system'],
  /** The settings of external services, such as the mail server. */
  'integrations:manage': ['administrator', 'system'],
  'lockdown:start': ['administrator', 'operator', 'system'],
  /** End a lockdown. */
  'lockdown:write': ['administrator', 'system'],
  'groups:read': ['administrator', 'operator', 'auditor', 'system'],
  'groups:write': ['administrator', 'system'],
  'people:read': ['administrator', 'operator', 'system'],
  /** Add, edit, suspend and erase people, and set cards and PINs. */
  'people:write': ['administrator', 'operator', 'system'],
  /** Changes that extend access or undo a revocation, such as setting groups or lifting a suspension. */
  'people:grant': ['administrator', 'system'],
  'roster:import': ['administrator', 'system'],
  'enrollment:manage': ['administrator', 'operator', 'system'],
  'enrollment:allow-duplicate': ['administrator'],
  'invitation:respond': ['invitee'],
  /** A personal link shows its person's events, so whoever sees one must be allowed to read the log. */
  'personal-links:reveal': ['administrator', 'system'],
  /** A `person` is the holder of a personal link. */
  'self-service:use': ['person'],
  /** Doors with their rules and kiosks, and holidays. */
  'doors:read': ['administrator', 'auditor', 'system'],
  'doors:write': ['administrator', 'system'],
  'kiosks:pair': ['administrator', 'system'],
  /** The doors' current state and their alarms. */
  'board:read': ['administrator', 'operator', 'auditor', 'system'],
  'alarms:acknowledge': ['administrator', 'operator'],
  /** Unlock remotely a door that allows operators to. */
  'doors:unlock': ['administrator', 'operator'],
  'doors:unlock-any': ['administrator'],
  'controllers:read': ['administrator', 'operator', 'auditor', 'system'],
  'controllers:write': ['administrator', 'system'],
  'controller:sync': ['controller'],
  'kiosk:operate': ['kiosk'],
  /** Have a card decided at a reader that has no kiosk. */
  'cards:present': ['system'],
  'audit:read': ['administrator', 'auditor', 'system'],
} as const satisfies Record<string, readonly Principal[]>

export type Permission = keyof typeof PERMISSIONS

/** An API key has the permissions of its role except these, so that a leaked key cannot create another credential. */
const ACCOUNT_ONLY_PERMISSIONS = [
  'session:manage',
  'accounts:manage',
  'api-keys:manage',
  'controllers:write',
  'kiosks:pair',
  'personal-links:reveal',
  // Whoever chooses the mail server receives every link that is mailed later.
  'integrations:manage',
] as const

type RoleHolder<P> = P extends (typeof ACCOUNT_ONLY_PERMISSIONS)[number] ? 'account' : 'account' | 'api-key'
type ActorKind<P, Holder> = Holder extends Role ? RoleHolder<P> : Holder

/** The kinds of actor that can hold the permission `P`. */
export type PermittedActor<P extends Permission> = Extract<
  Actor,
  { kind: ActorKind<P, (typeof PERMISSIONS)[P][number]> }
>

export const getPrincipals = (permission: Permission): readonly Principal[] => PERMISSIONS[permission]

export const isAccountOnly = (permission: Permission): boolean =>
  ACCOUNT_ONLY_PERMISSIONS.some((name) => name === permission)

/** Only an account or an API key has the permissions of its `role`. Any other actor must be listed by its `kind`. */
export function hasPermission(actor: Actor, permission: Permission): boolean {
  if (actor.kind === 'api-key' && isAccountOnly(permission)) return false
  const principal = actor.kind === 'account' || actor.kind === 'api-key' ? actor.role : actor.kind
  return getPrincipals(permission).includes(principal)
}

export const permissionSchema = z.enum(Object.keys(PERMISSIONS) as Permission[])

export const listPermissions = (actor: Actor): Permission[] =>
  permissionSchema.options.filter((permission) => hasPermission(actor, permission))

/** Throws a `forbidden` error unless `actor` has `permission`. `action` completes "Only an administrator may". */
export function requirePermission<P extends Permission>(
  actor: Actor,
  permission: P,
  action: string = 'do that',
): asserts actor is PermittedActor<P> {
  if (hasPermission(actor, permission)) return
  const names = getPrincipals(permission)
    .filter((principal) => principal !== 'system')
    .map((principal) => `${/^[aeiou]/.test(principal) ? 'an' : 'a'} ${principal}`)
  throw new ServiceError('forbidden', `Only ${names.join(' or ')} may ${action}.`)
}
