import type { Site } from '../context.ts'
import type { Throttle } from '../throttle.ts'
import { hashArgon2, verifyArgon2 } from './argon2.ts'

/** OWASP's recommended cost for Argon2id. */
const ARGON2_COST = { memory: 19_456, passes: 2, parallelism: 1 }

export function hashPassword(password: string): Promise<string> {
  return hashArgon2(password.normalize('NFKC'), ARGON2_COST)
}

/**
 * Hashes `password` even when `storedHash` is undefined, so that timing does not reveal which usernames
 * exist.
 */
export function verifyPassword(storedHash: string | undefined, password: string): Promise<boolean> {
  return verifyArgon2(storedHash, password.normalize('NFKC'), ARGON2_COST)
}

/**
 * The prefix of a username's throttle keys. It is hashed, because users mistype passwords into the username
 * field.
 */
export function getThrottleKeyPrefix(site: Site, username: string): string {
  return `sign-in:${site.keys.computeMac('sign-in', username)}:`
}

/**
 * The per-address limit is far below the per-username limit, so that one address cannot lock the owner out.
 */
export function getPasswordThrottles(site: Site, username: string, address: string): Throttle[] {
  const prefix = getThrottleKeyPrefix(site, username)
  const maxWaitMs = 15 * 60_000
  return [
    { key: `${prefix}${site.keys.computeMac('sign-in', address)}`, maxWaitMs, forgetMs: 60 * 60_000 },
    { key: prefix, limit: 20, maxWaitMs },
  ]
}
