/** Argon2id hashes of passwords and PINs, stored in the PHC string format. */
import { argon2, randomBytes, timingSafeEqual } from 'node:crypto'
import { promisify } from 'node:util'

export interface Argon2Cost {
  /** In KiB. */
  readonly memory: number
  readonly passes: number
  readonly parallelism: number
}

const PHC_STRING = /^\$argon2id\$v=19\$m=(\d+),t=(\d+),p=(\d+)\$([A-Za-z0-9+/]+)\$([A-Za-z0-9+/]+)$/
const SALT_BYTES = 16
const TAG_BYTES = 32

const computeTag = (message: string, nonce: Uint8Array, cost: Argon2Cost): Promise<Buffer> =>
  promisify(argon2)('argon2id', { ...cost, message, nonce, tagLength: TAG_BYTES })

export async function hashArgon2(secret: string, cost: Argon2Cost): Promise<string> {
  const salt = randomBytes(SALT_BYTES)
  const fields = [salt, await computeTag(secret, salt, cost)].map((bytes) =>
    bytes.toBase64({ omitPadding: true }),
  )
  return `$argon2id$v=19$m=${cost.memory},t=${cost.passes},p=${cost.parallelism}$${fields.join('$')}`
}

/**
 * Verifies `secret` at the cost recorded in `storedHash`. Without a `storedHash` it hashes at `defaultCost` and returns
 * false, so that timing does not reveal whether one exists.
 */
export async function verifyArgon2(
  storedHash: string | null | undefined,
  secret: string,
  defaultCost: Argon2Cost,
): Promise<boolean> {
  if (!storedHash) return hashArgon2(secret, defaultCost).then(() => false)
  const [, memory, passes, parallelism, salt, tag] = PHC_STRING.exec(storedHash) ?? []
  if (!tag) throw new Error('The stored hash is not an Argon2id PHC string.')
  const cost = { memory: Number(memory), passes: Number(passes), parallelism: Number(parallelism) }
  return timingSafeEqual(
    await computeTag(secret, Uint8Array.fromBase64(salt), cost),
    Uint8Array.fromBase64(tag),
  )
}
