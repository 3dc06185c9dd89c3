/** Lists, installs and removes the networks that the package does not contain. */
import { rm } from 'node:fs/promises'
import { InputError } from '../core/index.ts'
import {
  type CatalogEntry,
  convertWeights,
  getCatalogEntry,
  NETWORK_CATALOG,
  type WeightSource,
} from '../face/index.ts'
import {
  fetchWeightFile,
  getNetworkFilePath,
  isNetworkAvailable,
  writeAtomic,
} from '../platform/node/index.ts'
import { listAvailableNetworks } from './network-selection.ts'

export interface NetworkStatus extends Omit<CatalogEntry, 'source'> {
  readonly status: 'bundled' | 'installed' | 'not-installed'
  /** Whether new work uses this network for its task. */
  readonly isDefault: boolean
}

export interface InstallOptions {
  /** A directory or URL that holds the publishers' files. By default they are downloaded from the publishers. */
  readonly from?: string
  /** Receives the number of bytes read so far, and the total. */
  readonly onProgress?: (done: number, total: number) => void
}

function getStatus(entry: CatalogEntry): NetworkStatus {
  const { source, ...details } = entry
  const status = !source ? 'bundled' : isNetworkAvailable(entry) ? 'installed' : 'not-installed'
  return { ...details, status, isDefault: listAvailableNetworks(entry.task)[0] === entry.name }
}

export const listNetworks = (): NetworkStatus[] => NETWORK_CATALOG.map(getStatus)

/** The catalog entries for `names`, or the recommended ones if there are no names. */
export const selectCatalogEntries = (names: readonly string[]): CatalogEntry[] =>
  names.length > 0
    ? [...new Set(names)].map((name) => getCatalogEntry(name))
    : NETWORK_CATALOG.filter(({ recommended }) => recommended)

function getSource({ name, source }: CatalogEntry): WeightSource {
  if (source) return source
  throw new InputError(`The network ${name} is part of the package, so it cannot be installed or removed.`)
}

/** Installs the networks `names`, or the recommended ones. Nothing is written until every file has been verified. */
export async function installNetworks(
  names: readonly string[] = [],
  { from, onProgress }: InstallOptions = {},
): Promise<NetworkStatus[]> {
  const entries = selectCatalogEntries(names)
  const downloads = entries.flatMap((entry) => getSource(entry).files.map((file) => ({ entry, file })))
  const totalBytes = downloads.reduce((sum, { file }) => sum + file.byteLength, 0)
  let doneBytes = 0
  const converted = await Array.fromAsync(downloads, async ({ entry, file }) =>
    convertWeights(
      entry.name,
      await fetchWeightFile(getSource(entry), file, from, (count) =>
        onProgress?.((doneBytes += count), totalBytes),
      ),
    ),
  )
  for (const [i, { file }] of downloads.entries())
    await writeAtomic(getNetworkFilePath(file.fileName), converted[i])
  return entries.map(getStatus)
}

export async function removeNetworks(names: readonly string[]): Promise<NetworkStatus[]> {
  const entries = names.map((name) => getCatalogEntry(name))
  for (const { fileName } of entries.map(getSource).flatMap(({ files }) => files))
    await rm(getNetworkFilePath(fileName), { force: true })
  return entries.map(getStatus)
}
