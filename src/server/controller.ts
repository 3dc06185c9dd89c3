/** Startup and shutdown of a door controller: a server on a replica, with a link to the site's server. */
import { setTimeout as sleep } from 'node:timers/promises'
import {
  createUnpairedError,
  openReplica,
  pairReplica,
  parseServerUrl,
  type ReplicaOptions,
  ServerLink,
} from '../access-control/index.ts'
import { type AddressOptions, resolveAddress } from './address.ts'
import type { LogStream } from './app.ts'
import { createServer, type Server } from './start.ts'

export interface ControllerOptions extends AddressOptions, Omit<ReplicaOptions, 'create'> {
  /** The address of the site's server. */
  readonly server: string
  /** The one-time code that pairs it. Needed on the first start, and after a revocation. */
  readonly code?: string
  readonly log?: LogStream
  /** Is told when the server is reached or lost, and when the snapshot expires. */
  readonly onStatusChange?: (message: string) => void
}

/** How long a start waits for the latest changes before it opens the doors on the stored snapshot. */
const CATCH_UP_TIMEOUT_MS = 2000

export async function createControllerServer(options: ControllerOptions): Promise<Server> {
  const { data, code, onStatusChange = () => {} } = options
  const serverUrl = parseServerUrl(options.server)
  // Before the code is used up.
  resolveAddress(options)
  await using stack = new AsyncDisposableStack()
  const replica = stack.use(await openReplica({ ...options, create: code !== undefined }))
  const isNewPairing = code !== undefined && (await pairReplica(replica, serverUrl, code))
  if (!replica.getState().pairing) throw createUnpairedError(data)
  const link = stack.use(new ServerLink(replica, serverUrl, onStatusChange))
  await (isNewPairing
    ? link.catchUp()
    : Promise.race([link.catchUp(), sleep(CATCH_UP_TIMEOUT_MS, undefined, { ref: false })]))
  const server = await createServer({ ...options, site: replica }, link)
  stack.defer(server.close)
  const resources = stack.move()
  let closing: Promise<void> | undefined
  return { ...server, close: () => (closing ??= resources.disposeAsync()) }
}
