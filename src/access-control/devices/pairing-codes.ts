/** One-time codes that are short enough to type, for kiosks and controllers. */
import { randomInt } from 'node:crypto'
import { ServiceError } from '../../core/index.ts'
import type { Site, Transaction } from '../context.ts'
import { issueLink, redeemLink } from '../links.ts'

type PairingPurpose = 'pairing' | 'controller-pairing'

/** Crockford's base 32, which omits letters that resemble digits. */
const PAIRING_CODE_ALPHABET = '0123456789ABCDEFGHJKMNPQRSTVWXYZ'
const PAIRING_LIFETIME_MS = 10 * 60_000

/** Uses a keyed hash, because a code is short enough to be brute-forced from an unkeyed one. */
function derivePairingSecret(site: Site, input: string): string {
  const code = input.toUpperCase().replace(/[\s-]/g, '').replaceAll('O', '0').replace(/[IL]/g, '1')
  return site.keys.computeMac('pairing', code)
}

const generateSegment = (): string =>
  Array.from({ length: 4 }, () => PAIRING_CODE_ALPHABET[randomInt(PAIRING_CODE_ALPHABET.length)]).join('')

/** Issues a 60-bit code that is valid for ten minutes, and revokes the earlier code of `subject`. */
export async function issuePairingCode(
  site: Site,
  trx: Transaction,
  purpose: PairingPurpose,
  subject: string,
): Promise<{ code: string; expiresAt: number }> {
  const code = [generateSegment(), generateSegment(), generateSegment()].join('-')
  const link = { purpose, subject, lifetimeMs: PAIRING_LIFETIME_MS }
  const { expiresAt } = await issueLink(site, trx, link, derivePairingSecret(site, code))
  return { code, expiresAt }
}

/** Consumes `code` and returns its subject, or throws. */
export async function redeemPairingCode(
  site: Site,
  trx: Transaction,
  purpose: PairingPurpose,
  code: string,
): Promise<string> {
  const link = await redeemLink(site, trx, purpose, derivePairingSecret(site, code))
  if (link?.subject) return link.subject
  throw new ServiceError(
    'unauthenticated',
    'This code is wrong, used or expired. Ask an administrator for a new one.',
  )
}
