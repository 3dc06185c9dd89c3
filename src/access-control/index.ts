export { createAccount, deleteAccount, getAccount, listAccounts, updateAccount } from './accounts/accounts.ts'
export { changePassword, createTotpSecret, disableTotp, enableTotp } from './accounts/credentials.ts'
export {
  oidcCallbackSchema,
  oidcInputSchema,
  type OidcSettings,
  oidcSettingsSchema,
} from './accounts/oidc/schemas.ts'
export {
  getOidcName,
  getOidcSettings,
  removeOidcSettings,
  setOidcSettings,
} from './accounts/oidc/settings.ts'
export { beginOidcSignIn, completeOidcSignIn, OIDC_REQUEST_LIFETIME_MS } from './accounts/oidc/sign-in.ts'
export {
  type Account,
  accountChangeSchema,
  accountSchema,
  newAccountSchema,
  passwordChangeSchema,
  roleSchema,
  type Setup,
  setupSchema,
  signInSchema,
  totpActivationSchema,
  totpRemovalSchema,
  type TotpSecret,
  totpSecretSchema,
} from './accounts/schemas.ts'
export { CodeRequiredError, findSession, type NewSession, signIn, signOut } from './accounts/sessions.ts'
export { beginSetup, completeSetup, needsSetup, resetPassword, resetTotp } from './accounts/setup.ts'
export { type Board, type BoardDoor, boardSchema, getBoard } from './alarms/board.ts'
export { acknowledgeAlarm, type Alarm, alarmListSchema, listAlarms } from './alarms/open-alarms.ts'
export {
  addAlertDestination,
  listAlertDestinations,
  removeAlertDestination,
  testAlertDestination,
} from './alerts/destinations.ts'
export { AlertDispatcher } from './alerts/dispatcher.ts'
export {
  type AlertDestination,
  type AlertDestinationList,
  alertTestSchema,
  destinationInputSchema,
  destinationListSchema,
  destinationSchema,
} from './alerts/schemas.ts'
export { authenticateApiKey, createApiKey, listApiKeys, revokeApiKey } from './api-keys/api-keys.ts'
export { deleteCollection, listCollections, toCollectionStore } from './api-keys/collections.ts'
export {
  type ApiKey,
  apiKeySchema,
  type Collection,
  collectionSchema,
  type CreatedApiKey,
  createdApiKeySchema,
  type NewApiKey,
  newApiKeySchema,
} from './api-keys/schemas.ts'
export { expireAttempts } from './attempts/abandon.ts'
export { reportCamera } from './attempts/camera-report.ts'
export { submitFrame } from './attempts/challenge.ts'
export { confirmAttempt } from './attempts/confirm.ts'
export type { RefusalReason } from './attempts/reasons.ts'
export {
  type AttemptStep,
  attemptStepSchema,
  type CameraReport,
  cameraReportSchema,
  type ConfirmAttemptInput,
  confirmAttemptSchema,
  type StartAttemptInput,
  startAttemptSchema,
} from './attempts/schemas.ts'
export { needsFace, recordBusyRefusal, startAttempt } from './attempts/start.ts'
export { exportAudit } from './audit/export.ts'
export { listAuditKinds } from './audit/filter.ts'
export { listAuditDoors } from './audit/names.ts'
export {
  type AuditDoor,
  auditDoorSchema,
  type AuditEvent,
  auditFilterSchema,
  auditPageSchema,
  auditQuerySchema,
  type AuditVerification,
  auditVerificationSchema,
} from './audit/schemas.ts'
export { searchAudit } from './audit/search.ts'
export { verifyAudit } from './audit/verify.ts'
export { type BackupReport, backupSite } from './backup/backup.ts'
export { moveSite } from './backup/move.ts'
export { restoreSite } from './backup/restore.ts'
export type { Actor, KioskActor, Site } from './context.ts'
export { updateControllerAlarms } from './controllers/alarms.ts'
export { runDoorOperation } from './controllers/commands.ts'
export {
  createController,
  deleteController,
  listControllers,
  revokeController,
  updateController,
} from './controllers/controllers.ts'
export { listMissedChanges } from './controllers/missed-changes.ts'
export { authenticateController, createControllerPairing, pairController } from './controllers/pairing.ts'
export {
  controllerCredentialsSchema,
  controllerPairInputSchema,
  envelopeSchema,
  syncRequestSchema,
} from './controllers/protocol.ts'
export { parseServerUrl } from './controllers/replica/client.ts'
export { createUnpairedError, openReplica, type ReplicaOptions } from './controllers/replica/open.ts'
export { pairReplica } from './controllers/replica/pair.ts'
export { ServerLink } from './controllers/replica/server-link.ts'
export {
  type Controller,
  controllerChangeSchema,
  type ControllerInput,
  controllerInputSchema,
  controllerListSchema,
  type ControllerPairing,
  controllerPairingSchema,
  controllerSchema,
  type MissedChange,
  type MissedChanges,
  missedChangesSchema,
} from './controllers/schemas.ts'
export { syncController } from './controllers/sync.ts'
export {
  getUnlockSettings,
  type UnlockSettings,
  unlockSettingsChangeSchema,
  unlockSettingsSchema,
  updateUnlockSettings,
} from './devices/door-settings.ts'
export { addDevice, listDevices, removeDevice, replaceDevice } from './devices/inputs/devices.ts'
export {
  type Device,
  type DeviceInput,
  deviceInputSchema,
  deviceListSchema,
  deviceSchema,
} from './devices/inputs/schemas.ts'
export {
  authenticateKiosk,
  createPairing,
  listKiosks,
  pairKiosk,
  renameKiosk,
  revokeKiosk,
} from './devices/kiosks.ts'
export { recordRelockFailure } from './devices/lock-state.ts'
export type { LockInput, LockView } from './devices/locks/config.ts'
export { LockController } from './devices/locks/lock-controller.ts'
export { type RemoteUnlock, remoteUnlockSchema, setDoorLockdown } from './devices/remote-unlock.ts'
export {
  type Kiosk,
  kioskChangeSchema,
  kioskListSchema,
  type Pairing,
  type PairingResult,
  pairingResultSchema,
  pairingSchema,
  pairInputSchema,
} from './devices/schemas.ts'
export { DeviceSupervisor } from './devices/supervisor.ts'
export {
  approveEnrollment,
  approveEnrollments,
  listPendingEnrollments,
  rejectEnrollment,
} from './enrollment/approval.ts'
export { createBulkInvitations } from './enrollment/bulk-invitations.ts'
export { enrollPerson } from './enrollment/enroll.ts'
export {
  authenticateInvitee,
  chooseInviteePin,
  createInvitation,
  declineInvitation,
  enrollByInvitation,
  revokeInvitation,
  viewInvitation,
} from './enrollment/invitation.ts'
export { getCaptureAdvice } from './enrollment/photos.ts'
export {
  approvalSchema,
  type BulkApprovalResult,
  bulkApprovalResultSchema,
  bulkApprovalSchema,
  bulkInvitationInputSchema,
  type BulkInvitations,
  bulkInvitationsSchema,
  type CaptureAdvice,
  captureAdviceSchema,
  enrollmentInputSchema,
  enrollmentResultSchema,
  type Invitation,
  invitationInputSchema,
  invitationSchema,
  inviteeEnrollmentInputSchema,
  type InviteeView,
  inviteeViewSchema,
  MAX_BULK_APPROVALS,
  MAX_ENROLLMENT_BYTES,
  MAX_ENROLLMENT_PHOTOS,
  PENDING_ENROLLMENT_DAYS,
  type PendingEnrollment,
  type PendingList,
  pendingListSchema,
  pendingQuerySchema,
} from './enrollment/schemas.ts'
export { UsedInvitationError } from './enrollment/used-invitations.ts'
export { type ErrorRates, errorRatesSchema, estimateErrorRates } from './faces/error-rates.ts'
export { createFrameReader, MAX_FRAME_BYTES } from './faces/frame-reader.ts'
export { GalleryCache } from './faces/gallery-cache.ts'
export { getModelStatus, type ModelStatus, modelStatusSchema } from './faces/model-status.ts'
export type { Services } from './faces/services.ts'
export { checkServerHealth, clearOtherServersAlarms, type ServerResources } from './health/server-health.ts'
export { runMaintenance } from './lifecycle/maintenance.ts'
export { openSite } from './lifecycle/open.ts'
export { deliverMail } from './mail/delivery.ts'
export { getOutboxStatus, retryFailedMail } from './mail/outbox.ts'
export {
  type MailSettings,
  mailSettingsSchema,
  type MailTestResult,
  mailTestResultSchema,
  mailTestSchema,
  type OutboxStatus,
  outboxStatusSchema,
  smtpInputSchema,
} from './mail/schemas.ts'
export { getMailSettings, removeMailSettings, sendTestMail, setMailSettings } from './mail/settings.ts'
export { addCard, removeCard, setCard } from './people/cards.ts'
export { getConsentWording, recordConsent } from './people/consent.ts'
export { deletePerson, withdrawConsent } from './people/erasure.ts'
export { removeExemption, setExemption } from './people/exemptions.ts'
export { dateSchema, idSchema } from './people/fields.ts'
export { createGroup, deleteGroup, listGroups, readGroup, updateGroup } from './people/groups.ts'
export { createPerson, updatePerson } from './people/people.ts'
export { removePin, setPin } from './people/pins.ts'
export { getPerson, listPeople } from './people/queries.ts'
export {
  cardInputSchema,
  consentInputSchema,
  type ConsentWording,
  consentWordingSchema,
  exemptionInputSchema,
  exemptionKindSchema,
  type Group,
  groupChangeSchema,
  groupInputSchema,
  groupListSchema,
  groupSchema,
  newPersonSchema,
  pageQuerySchema,
  type PeoplePage,
  peoplePageSchema,
  peopleQuerySchema,
  type Person,
  personChangeSchema,
  type PersonInput,
  personSchema,
  pinInputSchema,
  visitorInputSchema,
} from './people/schemas.ts'
export { createVisitor } from './people/visitors.ts'
export { PeriodicTask } from './periodic-task.ts'
export { explainAccess, listDoorAccess } from './policy/access-report.ts'
export {
  createDoorGroup,
  deleteDoorGroup,
  getDoorGroup,
  listDoorGroups,
  updateDoorGroup,
} from './policy/door-groups.ts'
export { createDoor, deleteDoor, getDoor, listDoors, listLocks, updateDoor } from './policy/doors.ts'
export { loadPolicy, POLICY_REFUSALS } from './policy/entitlement.ts'
export {
  getPrincipals,
  isAccountOnly,
  listPermissions,
  type Permission,
  permissionSchema,
  type PermittedActor,
  requirePermission,
} from './policy/permissions.ts'
export { listRules, setRules } from './policy/rules.ts'
export type { TimeWindow } from './policy/schedule.ts'
export {
  type AccessExplanation,
  type AccessPage,
  accessPageSchema,
  accessQuerySchema,
  type Door,
  doorChangeSchema,
  type DoorGroup,
  doorGroupChangeSchema,
  doorGroupInputSchema,
  doorGroupListSchema,
  doorGroupSchema,
  doorInputSchema,
  doorListSchema,
  doorSchema,
  explainQuerySchema,
  explanationSchema,
  type Holiday,
  holidayInputSchema,
  holidayListSchema,
  lockdownSchema,
  type LockTest,
  lockTestSchema,
  modeSchema,
  type Rule,
  type RuleList,
  ruleListSchema,
  rulesInputSchema,
  type Settings,
  settingsChangeSchema,
  settingsSchema,
} from './policy/schemas.ts'
export {
  addHoliday,
  getSettings,
  listHolidays,
  removeHoliday,
  setLockdown,
  updateSettings,
} from './policy/settings.ts'
export { importRoster, previewRoster } from './roster/import.ts'
export { MAX_ROSTER_BYTES } from './roster/parse.ts'
export {
  type RosterField,
  rosterOptionsSchema,
  type RosterReport,
  rosterReportSchema,
} from './roster/schemas.ts'
export {
  changeOwnPin,
  createOwnInvitation,
  reportLostCard,
  withdrawOwnConsent,
} from './self-service/changes.ts'
export {
  authenticatePerson,
  createPersonalLink,
  endPersonalLinks,
  INVALID_PERSONAL_LINK_MESSAGE,
  mailPersonalLink,
  requestPersonalLink,
  revokePersonalLinks,
} from './self-service/personal-links.ts'
export { exportPersonalRecord, viewPersonalRecord } from './self-service/record.ts'
export {
  type PersonalEvent,
  type PersonalLink,
  personalLinkInputSchema,
  personalLinkRequestSchema,
  personalLinkSchema,
  type PersonalRecord,
  personalRecordSchema,
} from './self-service/schemas.ts'
export type { SiteLocation } from './storage/data-directory.ts'
export type { DoorMode, ExemptionKind, ExemptionReason, InvitationOutcome, Role } from './storage/schema.ts'
