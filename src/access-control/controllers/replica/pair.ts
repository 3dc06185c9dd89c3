import { hashSecret } from '../../links.ts'
import { controllerCredentialsSchema } from '../protocol.ts'
import { postToServer } from './client.ts'
import type { Replica } from './open.ts'

/** Exchanges `code` for credentials, unless it is the code of the current pairing. Returns whether it did. */
export async function pairReplica(replica: Replica, serverUrl: string, code: string): Promise<boolean> {
  const { pairing } = replica.getState()
  const codeHash = hashSecret(code)
  if (pairing?.codeHash === codeHash) return false
  const credentials = await postToServer({
    url: `${serverUrl}/api/controller/pair`,
    body: { code, publicKey: pairing?.publicKey },
    schema: controllerCredentialsSchema,
  })
  await replica.writeState({ pairing: { ...credentials, codeHash }, cursor: undefined })
  return true
}
