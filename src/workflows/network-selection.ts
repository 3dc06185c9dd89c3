/** Chooses among the networks that are bundled or installed, or in a browser exported. */
import { InputError } from '../core/index.ts'
import { type CatalogEntry, getCatalogEntry, NETWORK_CATALOG } from '../face/index.ts'
import { formatMissingNetworkMessage, isNetworkAvailable, loadNetworkList } from './platform.ts'

/** The names of the networks for `task` that can run now, most accurate first. Portable code calls `selectNetwork`. */
export const listAvailableNetworks = (task: CatalogEntry['task']): string[] =>
  NETWORK_CATALOG.filter((entry) => entry.task === task && isNetworkAvailable(entry)).map(({ name }) => name)

/** Returns `name`, or by default the best available network for `task`. Throws if it is not available. */
export async function selectNetwork(task: CatalogEntry['task'], name?: string): Promise<string> {
  await loadNetworkList()
  return requireNetwork(
    task,
    name ?? listAvailableNetworks(task)[0] ?? NETWORK_CATALOG.find((entry) => entry.task === task)!.name,
  )
}

/** Returns `name`, or throws if it is not available. In a browser, `loadNetworkList` must have resolved. */
export function requireNetwork(task: CatalogEntry['task'], name: string): string {
  if (isNetworkAvailable(getCatalogEntry(name, task))) return name
  throw new InputError(formatMissingNetworkMessage(name))
}
