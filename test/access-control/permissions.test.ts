import { expect, it } from 'vitest'
import * as accounts from '../../src/access-control/accounts/accounts.ts'
import * as oidc from '../../src/access-control/accounts/oidc/settings.ts'
import { getBoard } from '../../src/access-control/alarms/board.ts'
import { acknowledgeAlarm, listAlarms } from '../../src/access-control/alarms/open-alarms.ts'
import * as alerts from '../../src/access-control/alerts/destinations.ts'
import * as apiKeys from '../../src/access-control/api-keys/api-keys.ts'
import * as collections from '../../src/access-control/api-keys/collections.ts'
import * as attempts from '../../src/access-control/attempts/index.ts'
import { exportAudit } from '../../src/access-control/audit/export.ts'
import { searchAudit } from '../../src/access-control/audit/search.ts'
import * as controllers from '../../src/access-control/controllers/controllers.ts'
import { listMissedChanges } from '../../src/access-control/controllers/missed-changes.ts'
import { createControllerPairing } from '../../src/access-control/controllers/pairing.ts'
import { syncController } from '../../src/access-control/controllers/sync.ts'
import { updateUnlockSettings } from '../../src/access-control/devices/door-settings.ts'
import * as devices from '../../src/access-control/devices/inputs/devices.ts'
import * as kiosks from '../../src/access-control/devices/kiosks.ts'
import { setDoorLockdown, unlockRemotely } from '../../src/access-control/devices/remote-unlock.ts'
import * as enrollment from '../../src/access-control/enrollment/index.ts'
import * as mail from '../../src/access-control/mail/index.ts'
import * as people from '../../src/access-control/people/index.ts'
import * as policy from '../../src/access-control/policy/index.ts'
import { listPermissions, PERMISSIONS } from '../../src/access-control/policy/permissions.ts'
import { importRoster } from '../../src/access-control/roster/import.ts'
import * as selfService from '../../src/access-control/self-service/index.ts'

const ACTORS = {
  administrator: { kind: 'account', id: 'a', role: 'administrator' },
  operator: { kind: 'account', id: 'a', role: 'operator' },
  auditor: { kind: 'account', id: 'a', role: 'auditor' },
  'collection-key': { kind: 'collection-key', id: 'a', collectionId: 'c' },
  kiosk: { kind: 'kiosk', id: 'a', doorId: 'd' },
  controller: { kind: 'controller', id: 'a' },
  invitee: { kind: 'invitee', id: 'a' },
  person: { kind: 'person', id: 'a', linkHash: 'h' },
  system: { kind: 'system' },
  unlistedRole: { kind: 'account', id: 'a', role: 'unlisted' },
  unlistedKind: { kind: 'unlisted', id: 'a', role: 'administrator' },
}

/** Adapts an operation whose second parameter is its services, so that all take `site` and `actor` first. */
const withServices = (operation) =>
  Object.defineProperty((site, ...rest) => operation(site, {}, ...rest), 'name', { value: operation.name })

const OPERATIONS = {
  'accounts:manage': [
    accounts.listAccounts,
    accounts.createAccount,
    accounts.updateAccount,
    accounts.deleteAccount,
    oidc.getOidcSettings,
    oidc.setOidcSettings,
    oidc.removeOidcSettings,
  ],
  'api-keys:manage': [
    apiKeys.createApiKey,
    apiKeys.listApiKeys,
    apiKeys.revokeApiKey,
    collections.listCollections,
    collections.deleteCollection,
  ],
  'settings:write': [policy.updateSettings],
  'integrations:manage': [
    alerts.listAlertDestinations,
    alerts.addAlertDestination,
    alerts.removeAlertDestination,
    alerts.testAlertDestination,
    mail.getMailSettings,
    mail.setMailSettings,
    mail.removeMailSettings,
    mail.sendTestMail,
  ],
  'lockdown:start': [
    (site, actor) => policy.setLockdown(site, actor, { lockdown: true }),
    (site, actor) => setDoorLockdown(site, actor, 'd', { lockdown: true }),
  ],
  'lockdown:write': [policy.setLockdown, setDoorLockdown],
  'board:read': [getBoard, listAlarms],
  'alarms:acknowledge': [acknowledgeAlarm],
  'doors:unlock': [withServices(unlockRemotely)],
  'groups:write': [people.createGroup, people.updateGroup, people.deleteGroup],
  'people:write': [
    people.createPerson,
    people.updatePerson,
    people.deletePerson,
    people.setCard,
    people.createVisitor,
    people.addCard,
    people.removeCard,
    people.removeExemption,
    people.setPin,
    people.removePin,
  ],
  'people:grant': [people.setExemption],
  'cards:present': [attempts.decideCard],
  'roster:import': [importRoster],
  'enrollment:manage': [
    people.recordConsent,
    people.withdrawConsent,
    mail.getOutboxStatus,
    mail.retryFailedMail,
    enrollment.createInvitation,
    enrollment.createBulkInvitations,
    enrollment.revokeInvitation,
    selfService.mailPersonalLink,
    selfService.revokePersonalLinks,
    enrollment.rejectEnrollment,
    ...[enrollment.enrollPerson, enrollment.approveEnrollment, enrollment.approveEnrollments].map(
      withServices,
    ),
  ],
  'personal-links:reveal': [selfService.createPersonalLink],
  'self-service:use': [
    selfService.viewPersonalRecord,
    selfService.exportPersonalRecord,
    selfService.changeOwnPin,
    selfService.reportLostCard,
    selfService.withdrawOwnConsent,
    selfService.createOwnInvitation,
    selfService.endPersonalLinks,
  ],
  'invitation:respond': [
    enrollment.chooseInviteePin,
    enrollment.viewInvitation,
    enrollment.declineInvitation,
    withServices(enrollment.enrollByInvitation),
  ],
  'doors:write': [
    policy.createDoor,
    policy.updateDoor,
    policy.deleteDoor,
    policy.setRules,
    policy.createDoorGroup,
    policy.updateDoorGroup,
    policy.deleteDoorGroup,
    policy.addHoliday,
    policy.removeHoliday,
    devices.addDevice,
    devices.replaceDevice,
    devices.removeDevice,
    updateUnlockSettings,
    kiosks.renameKiosk,
    kiosks.revokeKiosk,
    withServices(policy.testLock),
  ],
  'kiosks:pair': [kiosks.createPairing],
  'controllers:read': [controllers.listControllers, listMissedChanges],
  'controllers:write': [
    controllers.createController,
    controllers.updateController,
    controllers.revokeController,
    controllers.deleteController,
    createControllerPairing,
  ],
  'controller:sync': [syncController],
  'kiosk:operate': [
    attempts.startAttempt,
    attempts.submitFrame,
    attempts.confirmAttempt,
    attempts.reportCamera,
  ].map(withServices),
  'audit:read': [searchAudit, exportAudit],
}

/** A site with no database: an operation that passes authorization fails later, with another error. */
const site = { clock: () => 0, db: {}, write: (callback) => callback({}) }

it.each(Object.entries(OPERATIONS))(
  'the domain grants %s to exactly the principals in the table',
  async (permission, operations) => {
    for (const operation of operations) {
      for (const [principal, actor] of Object.entries(ACTORS)) {
        const error = await Promise.try(operation, site, actor, {}, {}).catch((reason) => reason)
        expect(error?.code !== 'forbidden', `${operation.name} as ${principal}`).toBe(
          PERMISSIONS[permission].includes(principal),
        )
      }
    }
  },
)

it('covers every principal in the table, and grants nothing to an unlisted role or kind', () => {
  expect(Object.keys(ACTORS)).toEqual(expect.arrayContaining(Object.values(PERMISSIONS).flat()))
  expect([ACTORS.unlistedRole, ACTORS.unlistedKind].flatMap(listPermissions)).toEqual([])
})
