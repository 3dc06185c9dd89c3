export { deliverMail } from './delivery.ts'
export { enqueueMail, getOutboxStatus, retryFailedMail } from './outbox.ts'
export * from './schemas.ts'
export { getMailSettings, removeMailSettings, sendTestMail, setMailSettings } from './settings.ts'
