export { changeOwnPin, createOwnInvitation, reportLostCard, withdrawOwnConsent } from './changes.ts'
export {
  createPersonalLink,
  endPersonalLinks,
  mailPersonalLink,
  revokePersonalLinks,
} from './personal-links.ts'
export { exportPersonalRecord, viewPersonalRecord } from './record.ts'
