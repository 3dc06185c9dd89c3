import type { Door } from '../../../src/access-control/index.ts'

/** Props of each section of a door's page. `path` is the door's API path. */
export interface DoorProps {
  readonly door: Door
  readonly path: string
}
