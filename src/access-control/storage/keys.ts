import { createCipheriv, createDecipheriv, createHmac, hkdfSync, randomBytes } from 'node:crypto'
import { link, mkdir, mkdtempDisposable, readFile, writeFile } from 'node:fs/promises'
import { dirname, join } from 'node:path'
import { InputError, quote } from '../../core/index.ts'
import { getErrorCode } from '../../database/index.ts'
import { syncPath } from '../../platform/node/index.ts'

/** Cryptographic operations under the site's master key. Each purpose uses its own derived key. */
export interface SiteKeys {
  /**
   * Authenticated encryption. `associatedData` identifies the row or purpose, so that a ciphertext is not
   * valid in another.
   */
  encrypt(plaintext: Uint8Array, associatedData: string): Uint8Array
  decrypt(ciphertext: Uint8Array, associatedData: string): Uint8Array
  /** Returns the HMAC of `text` in base64url. */
  computeMac(purpose: string, text: string): string
  /** Returns the key of `computeMac` for one purpose. It reveals neither the master key nor another purpose's. */
  exportMacKey(purpose: string): Uint8Array
}

const NONCE_BYTES = 12
const GCM_OPTIONS = { authTagLength: 16 }

export const computeMacWithKey = (key: Uint8Array, text: string): string =>
  createHmac('sha256', key).update(text).digest('base64url')

export function deriveSiteKeys(masterKey: Uint8Array): SiteKeys {
  const derivedKeys = new Map<string, Uint8Array>()
  const deriveKey = (purpose: string): Uint8Array =>
    derivedKeys.getOrInsertComputed(
      purpose,
      () => new Uint8Array(hkdfSync('sha256', masterKey, 'facespace', purpose, 32)),
    )
  const exportMacKey = (purpose: string): Uint8Array => deriveKey(`mac ${purpose}`)
  return {
    encrypt(plaintext, associatedData) {
      const nonce = randomBytes(NONCE_BYTES)
      const cipher = createCipheriv('aes-256-gcm', deriveKey('seal'), nonce, GCM_OPTIONS).setAAD(
        Buffer.from(associatedData),
      )
      return new Uint8Array(
        Buffer.concat([nonce, cipher.update(plaintext), cipher.final(), cipher.getAuthTag()]),
      )
    },
    decrypt(ciphertext, associatedData) {
      try {
        const decipher = createDecipheriv(
          'aes-256-gcm',
          deriveKey('seal'),
          ciphertext.subarray(0, NONCE_BYTES),
          GCM_OPTIONS,
        )
        decipher
          .setAAD(Buffer.from(associatedData))
          .setAuthTag(ciphertext.subarray(-GCM_OPTIONS.authTagLength))
        const plaintext = decipher.update(ciphertext.subarray(NONCE_BYTES, -GCM_OPTIONS.authTagLength))
        decipher.final()
        // Copy to a buffer with byte offset 0, so that callers can create a typed array view on it.
        return new Uint8Array(plaintext)
      } catch (cause) {
        throw new Error('Decryption failed: the ciphertext was altered, or belongs to another row or key.', {
          cause,
        })
      }
    },
    computeMac: (purpose, text) => computeMacWithKey(exportMacKey(purpose), text),
    exportMacKey,
  }
}

export function computeKeyCheck(keys: SiteKeys): string {
  return keys.computeMac('key check', '')
}

async function readKeyFile(path: string): Promise<SiteKeys> {
  const text = await readFile(path, 'utf8').catch((error: unknown) => {
    if (getErrorCode(error) !== 'ENOENT') throw error
    throw new InputError(
      `The site's key ${quote(path)} is missing. Put back the copy that you kept apart from the backups: the site cannot be read without it, and all its servers need the same one.`,
    )
  })
  if (/^[0-9a-f]{64}$/i.test(text.trim())) return deriveSiteKeys(Buffer.from(text.trim(), 'hex'))
  throw new InputError(`${quote(path)} is not a site key (64 hexadecimal digits). Put back your copy of it.`)
}

/**
 * Loads the key file at `path`, and verifies it against `expectedKeyCheck`, the value stored in the database.
 */
export async function loadMatchingKey(path: string, expectedKeyCheck: string): Promise<SiteKeys> {
  const keys = await readKeyFile(path)
  if (computeKeyCheck(keys) === expectedKeyCheck) return keys
  throw new InputError(
    `${quote(path)} is the wrong key: this database was written with another. Put that one in its place: all of a site's servers need the same key. Nothing was changed.`,
  )
}

/**
 * Loads the key file at `path`, creating it atomically if it does not exist. An existing file is never
 * overwritten.
 */
export async function loadOrCreateKey(path: string): Promise<SiteKeys> {
  const existingKeys = await readKeyFile(path).catch(() => undefined)
  if (existingKeys) return existingKeys
  await mkdir(dirname(path), { recursive: true, mode: 0o700 })
  await using temporaryDirectory = await mkdtempDisposable(`${path}.`)
  const temporaryPath = join(temporaryDirectory.path, 'key')
  try {
    await writeFile(temporaryPath, `${randomBytes(32).toString('hex')}\n`, { mode: 0o600, flush: true })
    await link(temporaryPath, path)
    await syncPath(dirname(path), 'directory')
  } catch (error) {
    if (getErrorCode(error) !== 'EEXIST') throw error
  }
  return readKeyFile(path)
}
