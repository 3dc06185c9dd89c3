/** Short titles for audit events. */
import type { AuditEvent } from '../../../src/access-control/index.ts'
import { formatFieldName, formatIdentifier } from '../format.ts'

type Detail = AuditEvent['detail']

const KIND_LABELS: Record<string, string> = {
  'entry.decided': 'Entry',
  'entry.token-refused': 'Kiosk request',
  'lock.answered': 'Unlock',
  'lock.relocked': 'Relock',
  'lock.tested': 'Lock test',
  'door.exit-requested': 'Exit button pressed',
  'door.unlocked-remotely': 'Remote unlock',
  'door.unlock-settings-changed': 'Unlock schedule or remote unlock changed',
  'reader.ignored': 'Reader message ignored',
  'schedule.started': 'Scheduled unlock started',
  'schedule.ended': 'Scheduled unlock ended',
  'alert.undelivered': 'Alert not delivered',
  'api-key.created': 'API key created',
  'api-key.revoked': 'API key revoked',
  'audit.broken': 'Log found altered',
  'audit.exported': 'Log exported',
  'audit.overdue': 'Removal of old events postponed',
  'audit.pruned': 'Old events removed',
  'kiosk.invited': 'Kiosk pairing code made',
  'mail.retried': 'Failed mail sent again',
  'controller.reported': 'Other event from a controller',
  'controller.invited': 'Controller pairing code made',
  'controller.door-added': 'Door moved to a controller',
  'controller.door-removed': 'Door returned to the server',
  'session.started': 'Signed in',
  'session.ended': 'Signed out',
  'session.refused': 'Sign-in refused',
  'account.totp-enabled': 'Authenticator added',
  'account.totp-removed': 'Authenticator removed',
  'account.totp-reset': 'Authenticator removed at the console',
  'oidc.configured': 'Single sign-on configured',
  'oidc.removed': 'Single sign-on removed',
  'mail.configured': 'Mail server configured',
  'mail.removed': 'Mail server removed',
  'person.exported': 'Record downloaded',
  'site.restored': 'Restored from a backup',
  'site.carried-over': 'Kept through a restore',
  'site.access-restored': 'Brought back by a restore',
  'site.replaced-deleted': 'Replaced database deleted',
}
export const formatEventKind = (kind: string): string => KIND_LABELS[kind] ?? formatIdentifier(kind)

const joinUnique = (words: string[]): string => [...new Set(words)].join(', ')
const getFieldNames = ({ fields }: Detail): string[] => (Array.isArray(fields) ? fields.map(String) : [])

function formatCarriedOver(detail: Detail): string {
  const { groupName, removed, suspended, revokedKiosk } = detail
  if (revokedKiosk) return 'revocation of a kiosk'
  const labels: Record<string, string> = {
    erased: 'erasure',
    lockdown: 'lockdown',
    holidays: 'added holidays',
    devices: 'later contacts, exit buttons and readers',
    doorSettings: 'later unlock schedules and remote unlock',
    alertDestinations: 'later alert destinations',
    mode: 'later mode',
    doorGroup: `later doors and rules of ${detail.doorGroupName}`,
    suspended: suspended === false ? 'lifting of a suspension' : 'suspension',
    membership: `removal from ${groupName}`,
    rule: removed ? `removal of the rule for ${groupName}` : `later hours for ${groupName}`,
  }
  return joinUnique(
    getFieldNames(detail).map((field) => labels[field] ?? `change of ${formatFieldName(field)}`),
  )
}

function formatRestoredAccess(detail: Detail): string {
  const labels: Record<string, string> = {
    membership: `membership of ${detail.groupName}`,
    doorGroup: `doors and rules of ${detail.doorGroupName}`,
    rule: `rule for ${detail.groupName}`,
  }
  return joinUnique(getFieldNames(detail).map((field) => labels[field] ?? field))
}

function formatPersonChange({ suspended, personCount, ...others }: Detail): string {
  const subject = personCount ? `${personCount} people` : 'Person'
  const fields = joinUnique(Object.keys(others).map(formatFieldName))
  if (suspended === undefined) return `${subject} changed${fields && `: ${fields}`}`
  return `${subject} ${suspended ? 'suspended' : 'no longer suspended'}${fields && `, and changed: ${fields}`}`
}

export function formatEventTitle({ kind, detail }: Pick<AuditEvent, 'kind' | 'detail'>): string {
  if (kind === 'person.changed') return formatPersonChange(detail)
  if (kind === 'person.created' && detail.personCount) return `${detail.personCount} people created`
  if (kind.startsWith('exemption.'))
    return `${formatEventKind(kind)}: ${formatIdentifier(String(detail.exemption)).toLowerCase()}`
  if (/^(door-group|device|api-key|collection)\./.test(kind) && detail.name)
    return `${formatEventKind(kind)}: ${detail.name}`
  if (kind === 'site.carried-over') return `${KIND_LABELS[kind]}: ${formatCarriedOver(detail)}`
  if (kind === 'site.access-restored') return `${KIND_LABELS[kind]}: ${formatRestoredAccess(detail)}`
  return formatEventKind(kind)
}
