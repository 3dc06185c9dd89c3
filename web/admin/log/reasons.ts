/** The sentence that the log shows for each refusal reason. */
import type { AuditEvent, POLICY_REFUSALS, RefusalReason } from '../../../src/access-control/index.ts'
import { formatIdentifier } from '../format.ts'

/** The type keeps these equal to the server's own, which a page cannot import. */
const POLICY_TEXTS: typeof POLICY_REFUSALS = {
  lockdown: 'The door is in lockdown.',
  'snapshot-expired': "The door's controller had no valid snapshot of the rules.",
  suspended: 'This person is suspended.',
  'not-yet-valid': "This person's first day has not come yet.",
  expired: "This person's last day has passed.",
  'pass-not-started': "This visitor's pass has not started yet.",
  'pass-expired': "This visitor's pass has ended.",
  'no-rule': "None of this person's groups has a rule at this door.",
  holiday: "It is a holiday, and this person's rules for these hours do not apply on holidays.",
  'out-of-hours': "It is outside the hours of this person's groups at this door.",
}

export const REASON_TEXTS: Record<string, string> = {
  ...POLICY_TEXTS,
  'too-slow': 'The head turns were not made in time.',
  'wrong-way': 'The head turned the wrong way.',
  'too-early': 'The head turned before it was asked to.',
  flat: 'The face moved like a flat picture.',
  jumped: 'The face jumped between frames.',
  lost: 'The face left the picture.',
  'camera-failed': "The kiosk's camera did not work.",
  'bad-frame': 'A frame was too large, or was not a readable JPEG picture.',
  'several-faces': 'More than one face was near the camera.',
  'face-changed': 'The frames did not all show one person.',
  'bad-token': 'The kiosk sent a token that was not issued for this step.',
  'other-kiosk': "The kiosk sent another kiosk's token.",
  replayed: 'The kiosk sent a token that had been used.',
  'timed-out': 'The attempt had expired.',
  abandoned: 'The attempt was not finished.',
  throttled: 'There had been too many failed tries.',
  busy: 'The server was too busy, and asked the person to wait.',
  error: 'The server failed, or was too busy.',
  'unknown-card': "The card is nobody's.",
  'withdrawn-card': 'A withdrawn card was shown.',
  'unknown-face': 'The face matched nobody who has a rule at this door.',
  'ambiguous-face': 'The face matched more than one person.',
  'wrong-face': "The face did not match the card's holder.",
  'wrong-card': "The card was not the recognised person's.",
  'wrong-pin': 'The PIN was wrong.',
  'no-pin': 'A PIN was typed, but this person has none.',
  'not-enrolled': 'The enrolment was withdrawn or replaced during the attempt.',
  'unusable-template': "This person's templates are damaged or out of date. Enrol them again.",
  'card-needed': 'The attempt began without a card, which the door required then.',
  'mode-changed': "The door's mode changed during the attempt.",
  'weak-liveness': 'The door began to ask for more head turns during the attempt.',
  'exemption-ended': 'The exemption from head turns ended during the attempt.',
  'face-needed': 'This person is enrolled, so a card and PIN are not enough.',
} satisfies Record<RefusalReason, string>

const DEVICE_REASON_TEXTS: Record<string, Record<string, string>> = {
  'door.opened': {
    unlocked: 'After an unlock.',
    scheduled: 'During the unlock schedule.',
    exit: 'Someone left.',
    forced: 'Without an unlock or an exit request.',
    unobserved: 'It was already open when its contact was reached.',
  },
  'reader.ignored': {
    retained: 'It was a retained message. Turn "retain" off on the bridge.',
    stale: "Its time was more than 5 seconds from the server's. Check both clocks.",
    'bad-wiegand': 'The Wiegand frame had wrong parity, or an unsupported length.',
    'pin-without-card': 'A PIN was typed, but no card was waiting for one.',
  },
}

export function getReasonText({ kind, reason }: Pick<AuditEvent, 'kind' | 'reason'>): string | null {
  return reason && ((DEVICE_REASON_TEXTS[kind] ?? REASON_TEXTS)[reason] ?? formatIdentifier(reason))
}
