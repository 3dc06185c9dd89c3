import type { ServerLink, Services as EntryServices, Site } from '../access-control/index.ts'
import type { ServerAddress } from './address.ts'
import type { AdmissionController } from './admission-controller.ts'
import type { Metrics } from './metrics.ts'

/** The dependencies available to every route handler. */
export interface Services {
  readonly site: Site
  /** Set on a controller, whose `site` is a replica. */
  readonly serverLink?: ServerLink
  readonly entry: EntryServices
  readonly address: ServerAddress
  readonly admission: AdmissionController
  readonly metrics: Metrics
  /** Has the background tasks apply a change of doors, devices or lockdown. Returns without waiting. */
  notifyDoorsChanged(): void
}
