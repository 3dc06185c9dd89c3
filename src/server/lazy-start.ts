import type { AlbumIndex } from '../album/index.ts'
import type { ControllerOptions } from './controller.ts'
import type { Server, ServerOptions } from './start.ts'

/** Starts the entry system's server. The HTTP and database modules are loaded on the first call. */
export async function startServer(options: ServerOptions): Promise<Server> {
  return (await import('./start.ts')).createServer(options)
}

/** Starts a door controller. */
export async function startController(options: ControllerOptions): Promise<Server> {
  return (await import('./controller.ts')).createControllerServer(options)
}

export interface AlbumServerOptions {
  /** By default, any free port. */
  readonly port?: number
}

export interface AlbumServer {
  /** The link to the page, which works once. */
  readonly url: string
  readonly port: number
  /** Stops the server, and leaves the index open. */
  close(): Promise<void>
}

/** Serves the page for naming the people of `index`, on 127.0.0.1. */
export async function serveAlbum(index: AlbumIndex, options: AlbumServerOptions = {}): Promise<AlbumServer> {
  return (await import('./album-server.ts')).createAlbumServer(index, options)
}
