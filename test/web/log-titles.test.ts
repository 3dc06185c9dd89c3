import { expect, it } from 'vitest'
import { formatEventTitle } from '../../web/admin/log/titles.ts'

const [CHANGED, CARRIED_OVER, RESTORED] = ['person.changed', 'site.carried-over', 'site.access-restored']

it.each([
  ['Person suspended', CHANGED, { suspended: true }],
  ['Person no longer suspended, and changed: last day', CHANGED, { suspended: false, validUntil: null }],
  ['Person changed: name, groups', CHANGED, { name: 'changed', groupIds: [] }],
  ['2 people suspended', CHANGED, { suspended: true, personCount: 2 }],
  [
    'Kept through a restore: suspension, change of card',
    CARRIED_OVER,
    { fields: ['suspended', 'cardHash', 'cardEnding'], suspended: true },
  ],
  [
    'Kept through a restore: lifting of a suspension',
    CARRIED_OVER,
    { fields: ['suspended'], suspended: false },
  ],
  ['Kept through a restore: erasure', CARRIED_OVER, { fields: ['erased'] }],
  ['Kept through a restore: revocation of a kiosk', CARRIED_OVER, { revokedKiosk: 'k' }],
  [
    'Kept through a restore: removal from Staff',
    CARRIED_OVER,
    { fields: ['membership'], groupName: 'Staff' },
  ],
  [
    'Kept through a restore: removal of the rule for Staff',
    CARRIED_OVER,
    { fields: ['rule'], groupName: 'Staff', removed: true },
  ],
  ['Kept through a restore: later alert destinations', CARRIED_OVER, { fields: ['alertDestinations'] }],
  ['Device added: Left leaf', 'device.added', { name: 'Left leaf' }],
  ['API key revoked: Roster', 'api-key.revoked', { name: 'Roster' }],
  ['Brought back by a restore: rule for Staff', RESTORED, { fields: ['rule'], groupName: 'Staff' }],
])('titles an event "%s"', (title, kind, detail) => {
  expect(formatEventTitle({ kind, detail })).toBe(title)
})
