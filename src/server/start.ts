/** Server startup and graceful shutdown. */
import type { FastifyInstance } from 'fastify'
import {
  beginSetup,
  createFrameReader,
  GalleryCache,
  LockController,
  openSite,
  recordRelockFailure,
  type ServerLink,
  type Site,
  type SiteLocation,
} from '../access-control/index.ts'
import { PhotoPool } from '../workflows/index.ts'
import { type AddressOptions, getConfiguredOrigin, getListeningUrl, resolveAddress } from './address.ts'
import { AdmissionController } from './admission-controller.ts'
import { buildApp, type LogStream } from './app.ts'
import { BackgroundTasks } from './background-tasks.ts'
import { listen } from './listen.ts'
import { startMailDispatcher } from './mail-dispatcher.ts'
import { Metrics } from './metrics.ts'
import { warmUpPool } from './warm-up.ts'

/** Pass a data directory as `data`, or an open `site`, which the caller remains responsible for closing. */
export type ServerOptions = AddressOptions &
  (SiteLocation | { readonly site: Site; readonly data?: string }) & {
    /** Receives warnings and errors. Default: standard error. */
    readonly log?: LogStream
  }

export interface Server {
  /** The origin that the server listens on, with no trailing slash. */
  readonly url: string
  readonly port: number
  /** The one-time link that creates the first administrator, if there is none. */
  readonly setupUrl?: string
  /** Stops accepting requests, completes those in progress, and releases all resources. */
  close(): Promise<void>
}

/** How long shutdown waits for open connections. It exceeds the unlock timeout. */
const CONNECTION_GRACE_MS = 5000
/** How long shutdown waits for liveness challenges in progress. */
const ATTEMPT_GRACE_MS = 10_000
const IDLE_SWEEP_INTERVAL_MS = 50

async function closeApp(app: FastifyInstance): Promise<void> {
  using timers = new DisposableStack()
  // A connection whose request ends during the grace period would otherwise be kept alive.
  timers.use(setInterval(() => app.server.closeIdleConnections(), IDLE_SWEEP_INTERVAL_MS))
  timers.use(setTimeout(() => app.server.closeAllConnections(), CONNECTION_GRACE_MS))
  await app.close()
}

/** With `serverLink`, `options.site` is a controller's replica, and only its doors are served. */
export async function createServer(options: ServerOptions, serverLink?: ServerLink): Promise<Server> {
  const address = resolveAddress(options)
  // Disposed in reverse order: on a failed start, or by `close`.
  await using stack = new AsyncDisposableStack()
  const site =
    'site' in options
      ? options.site
      : stack.use(
          await openSite({ data: options.data, keyFile: options.keyFile, database: options.database }),
        )
  const pool = new PhotoPool()
  const galleries = new GalleryCache(site)
  let app: FastifyInstance | undefined = undefined
  const admission = new AdmissionController(pool.size)
  const metrics = new Metrics(admission)
  const onError = (error: unknown): void => {
    metrics.errors.inc()
    app?.log.error({ stack: (error as Error).stack }, 'Fault')
  }
  const locks = new LockController(
    () => site.clock(),
    (doorId, detail) => void recordRelockFailure(site, doorId, detail).catch(onError),
  )
  const backgroundTasks = new BackgroundTasks(
    site,
    locks,
    onError,
    {
      directory: options.data,
      certificate: address.certificate,
    },
    serverLink,
  )
  stack.defer(
    async () => void (await Promise.all([backgroundTasks.stop().then(() => locks.close()), pool.close()])),
  )
  stack.defer(() => admission.waitForPendingSteps())
  stack.defer(() => app && closeApp(app))
  stack.defer(() => admission.stop(ATTEMPT_GRACE_MS))

  const entry = { frames: createFrameReader(pool), locks, galleries, onError }
  const appPromise = buildApp(
    {
      site,
      serverLink,
      entry,
      address,
      admission,
      metrics,
      notifyDoorsChanged: () => backgroundTasks.refreshDoors(),
    },
    options.log ?? process.stderr,
  )
  const snapshotPromise = galleries.getCurrent()
  ;[app] = await Promise.all([appPromise, warmUpPool(pool), snapshotPromise])
  const { unusableIds } = await snapshotPromise
  const port = await listen(app, address)
  if (unusableIds.size > 0)
    app.log.warn({ people: [...unusableIds] }, "These people's templates cannot be used. Enrol them again.")
  backgroundTasks.start()
  if (!serverLink) stack.use(startMailDispatcher(site, onError))
  // After `listen`, so that a second start that fails on the port does not revoke the running server's setup link.
  const token = serverLink ? undefined : await beginSetup(site)
  const url = getListeningUrl(address, port)
  serverLink?.start(address.publicUrl?.origin ?? url, entry, () => backgroundTasks.refreshDoors())
  const resources = stack.move()
  let closing: Promise<void> | undefined
  return {
    url,
    port,
    setupUrl: token && `${getConfiguredOrigin(address, port)}/admin/#/setup/${token}`,
    close: () => (closing ??= resources.disposeAsync()),
  }
}
