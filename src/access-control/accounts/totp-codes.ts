/** Time-based one-time codes (RFC 6238), with the parameters that every authenticator app supports. */
import { Secret, TOTP } from 'otpauth'
import type { Site, Transaction } from '../context.ts'
import { decryptJson, encryptJson } from '../storage/integrations.ts'
import type { Tables } from '../storage/schema.ts'

type TotpColumns = Pick<Tables['accounts'], 'totpSecret' | 'totpCounter'>

export const NO_TOTP: TotpColumns = { totpSecret: null, totpCounter: null }

/** Returns a new secret in base32, and its `otpauth:` URI. */
export function generateTotpSecret(issuer: string, label: string): { secret: string; uri: string } {
  const totp = new TOTP({ issuer: issuer.replaceAll(':', ' '), label })
  return { secret: totp.secret.base32, uri: totp.toString() }
}

/** Returns the time step of `code`, if it is valid within one step of now and later than `afterCounter`. */
function findCounter(
  site: Site,
  secret: string,
  code: string,
  afterCounter: number | null,
): number | undefined {
  const timestamp = site.clock()
  const delta = TOTP.validate({
    token: code,
    secret: Secret.fromBase32(secret),
    timestamp,
    window: 1,
    afterCounter,
  })
  return delta === null ? undefined : TOTP.counter({ timestamp }) + delta
}

/** Returns the columns that enable `secret` for an account, or undefined if `code` is not its current code. */
export function createTotpColumns(
  site: Site,
  accountId: string,
  secret: string,
  code: string,
): TotpColumns | undefined {
  const totpCounter = findCounter(site, secret, code, null)
  if (totpCounter === undefined) return undefined
  return { totpSecret: encryptJson(site, secret, `totp ${accountId}`), totpCounter }
}

/** Returns whether `code` is valid and unused, and marks it as used. `account` must have been read in `trx`. */
export async function consumeTotpCode(
  site: Site,
  trx: Transaction,
  account: Tables['accounts'],
  code: string,
): Promise<boolean> {
  if (!account.totpSecret) return false
  const secret = decryptJson<string>(site, account.totpSecret, `totp ${account.id}`)
  const totpCounter = findCounter(site, secret, code, account.totpCounter)
  if (totpCounter === undefined) return false
  await trx.updateTable('accounts').set({ totpCounter }).where('id', '=', account.id).execute()
  return true
}
