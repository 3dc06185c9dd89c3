/** A controller's data directory, opened as a site, so that attempts and devices run on it unchanged. */
import { existsSync } from 'node:fs'
import { dirname, join, resolve } from 'node:path'
import { InputError, quote } from '../../../core/index.ts'
import { openEncryptedSqlite, translateError, tryLockFile } from '../../../database/index.ts'
import { createPrivateFile } from '../../../platform/node/index.ts'
import type { Site, Transaction } from '../../context.ts'
import { createSiteRows, secureRandom } from '../../lifecycle/open.ts'
import { createDataDirectory, resolveSitePaths } from '../../storage/data-directory.ts'
import { computeMacWithKey, loadOrCreateKey, type SiteKeys } from '../../storage/keys.ts'
import { siteMigrator } from '../../storage/migrations.ts'
import type { Tables } from '../../storage/schema.ts'
import { ControllerClock, loadSystemClocks, type SystemClocks } from './clock.ts'
import { loadState, type ReplicaState, saveState } from './state.ts'

export interface ReplicaOptions {
  readonly data: string
  /** Default: controller.key in the data directory. */
  readonly keyFile?: string
  /** Whether to create the replica if it does not exist. */
  readonly create: boolean
  readonly clocks?: SystemClocks
}

export interface Replica extends Site {
  readonly controllerClock: ControllerClock
  getState(): ReplicaState
  /** Like `write`, but commits `change` and a checkpoint of the clock in the same transaction. */
  writeState(change: ReplicaState, callback?: (trx: Transaction) => Promise<unknown>): Promise<void>
}

export const createUnpairedError = (data: string): InputError =>
  new InputError(
    `No paired controller is in ${quote(data)}. Get a code from the server's Controllers page, and give it with --code.`,
  )

/** Makes the doors deny until the next complete synchronization. */
export async function expireSnapshot(trx: Transaction): Promise<void> {
  await trx.updateTable('site').set({ snapshotExpiresAt: 0 }).execute()
}

async function initializeReplica(trx: Transaction, keys: SiteKeys): Promise<ReplicaState> {
  const version = await siteMigrator.getVersion(trx)
  await siteMigrator.migrate(trx, version)
  if (version === 0) await createSiteRows(trx, keys)
  const state = await loadState(trx)
  if (version === 0) await expireSnapshot(trx)
  if (version === siteMigrator.latestVersion) return state
  // The server's migration may have filled new columns from data that a replica lacks.
  await saveState(trx, { cursor: undefined })
  return { ...state, cursor: undefined }
}

export async function openReplica({ data, keyFile, create, clocks }: ReplicaOptions): Promise<Replica> {
  const [path, lockPath] = [resolve(data, 'controller.db'), resolve(data, 'controller.lock')]
  const keyPath = resolve(keyFile ?? join(data, 'controller.key'))
  if (existsSync(resolveSitePaths({ data }).database))
    throw new InputError(
      `${quote(data)} holds a server's site. Give the controller its own directory with --data.`,
    )
  if (!existsSync(path) && !create) throw createUnpairedError(data)
  if (existsSync(path) && !existsSync(keyPath))
    throw new InputError(
      `The controller's key ${quote(keyPath)} is missing. Put it back, or pair again with an empty directory.`,
    )
  try {
    await using stack = new AsyncDisposableStack()
    await createDataDirectory(dirname(path))
    await createPrivateFile(lockPath)
    if (!stack.use(tryLockFile(lockPath, 'exclusive')))
      throw new InputError(`A controller is already running in ${quote(data)}. Stop it first.`)
    const ownKeys = await loadOrCreateKey(keyPath)
    await createPrivateFile(path)
    const store = stack.use(openEncryptedSqlite<Tables>(path, ownKeys))
    let state = await store.write((trx) => initializeReplica(trx, ownKeys))
    const controllerClock = new ControllerClock(clocks ?? (await loadSystemClocks()), state.clock)
    if (!controllerClock.isContinuous) await store.write(expireSnapshot)
    const resources = stack.move()
    const close = (): Promise<void> => resources.disposeAsync()
    return {
      ...store,
      close,
      [Symbol.asyncDispose]: close,
      scrub: () => store.scrub([]),
      keys: {
        ...ownKeys,
        computeMac(purpose, text) {
          const sharedKey = state.macKeys?.[purpose]
          return sharedKey
            ? computeMacWithKey(Uint8Array.fromBase64(sharedKey), text)
            : ownKeys.computeMac(purpose, text)
        },
      },
      clock: () => controllerClock.getTime(),
      random: secureRandom,
      controllerClock,
      getState: () => state,
      async writeState(change, callback) {
        await store.write(async (trx) => {
          await callback?.(trx)
          await saveState(trx, { ...change, clock: controllerClock.createCheckpoint() })
        })
        state = { ...state, ...change }
      },
    }
  } catch (error) {
    throw translateError(error)
  }
}
