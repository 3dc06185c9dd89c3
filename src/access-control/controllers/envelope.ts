/** Encrypts a message for one controller and one request, and signs it with a key that only the site's servers have. */
import { createPrivateKey, createPublicKey, type KeyObject, sign, verify } from 'node:crypto'
import { deriveSiteKeys, type SiteKeys } from '../storage/keys.ts'
import type { ControllerCredentials, Envelope, SyncResponse } from './protocol.ts'

const getSigningKey = (keys: SiteKeys): KeyObject =>
  createPrivateKey({
    key: keys.exportMacKey('controller signing'),
    format: 'raw-private',
    asymmetricKeyType: 'ed25519',
  })

export const getPublicKey = (keys: SiteKeys): string =>
  createPublicKey(getSigningKey(keys)).export({ format: 'raw-public' }).toString('base64url')

/** Each pairing has its own key, derived from the hash of its credential. */
export const getEncryptionKey = (keys: SiteKeys, credentialHash: string): string =>
  keys.computeMac('controller encryption', credentialHash)

const createCipher = (encryptionKey: string): SiteKeys =>
  deriveSiteKeys(Buffer.from(encryptionKey, 'base64url'))

export function createEnvelope(
  keys: SiteKeys,
  credentialHash: string,
  nonce: string,
  message: SyncResponse,
): Envelope {
  const cipher = createCipher(getEncryptionKey(keys, credentialHash))
  const ciphertext = cipher.encrypt(Buffer.from(JSON.stringify(message)), nonce)
  return {
    ciphertext: ciphertext.toBase64(),
    signature: sign(null, ciphertext, getSigningKey(keys)).toBase64(),
  }
}

/** Throws unless the paired site signed `envelope` for this pairing and this `nonce`. */
export function decryptEnvelope(
  { encryptionKey, publicKey }: ControllerCredentials,
  nonce: string,
  envelope: Envelope,
): SyncResponse {
  const ciphertext = Buffer.from(envelope.ciphertext, 'base64')
  const key = createPublicKey({
    key: Buffer.from(publicKey, 'base64url'),
    format: 'raw-public',
    asymmetricKeyType: 'ed25519',
  })
  if (!verify(null, ciphertext, key, Buffer.from(envelope.signature, 'base64')))
    throw new Error('The snapshot is not signed by the site that this controller was paired with.')
  return JSON.parse(Buffer.from(createCipher(encryptionKey).decrypt(ciphertext, nonce)).toString())
}
