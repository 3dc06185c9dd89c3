export { type AddressOptions, resolveAddress, type TlsOptions } from './address.ts'
export type { ErrorResponse } from './errors.ts'
export {
  type AlbumServer,
  type AlbumServerOptions,
  serveAlbum,
  startController,
  startServer,
} from './lazy-start.ts'
export type { KioskView } from './routes/kiosk.ts'
export type { SessionView } from './routes/session.ts'
export type { Server, ServerOptions } from './start.ts'
