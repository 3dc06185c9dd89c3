/** Loads the files that `facespace models export` wrote, from the app's own server. */
import { InputError, quote } from '../../core/index.ts'
import type { CatalogEntry, MeasuredProfile } from '../../face/index.ts'
import { getBrowserOptions } from './runtime-options.ts'

export const MANIFEST_FILE = 'facespace.json'
/** Increase this when code and exported files of different releases no longer work together. */
export const MANIFEST_FORMAT = 1

export interface Manifest {
  readonly format: number
  /** The catalog names of the exported networks. */
  readonly networks: readonly string[]
  readonly hasHeicDecoder: boolean
  /** The measured profiles of the user's own networks, by embedding model id. */
  readonly profiles: Readonly<Record<string, MeasuredProfile>>
}

const EXPORT_ADVICE =
  'Run "npx facespace models export public/facespace", or give its URL to configureBrowser as baseUrl.'

let manifest: Manifest | undefined
let manifestRequest: Promise<void> | undefined

export const getExportedFileUrl = (name: string): string => new URL(name, getBrowserOptions().baseUrl).href

export async function fetchExportedFile(name: string): Promise<Uint8Array<ArrayBuffer>> {
  const url = getExportedFileUrl(name)
  const throwNetworkError = (cause: Error): never => {
    throw new Error(`Cannot load ${quote(url)} (${cause.message}). Check the connection, and try again.`, {
      cause,
    })
  }
  const response = await fetch(url).catch(throwNetworkError)
  // The server of a single-page app answers an unknown path with its index.html.
  const isHtml = response.headers.get('content-type')?.startsWith('text/html')
  if (response.ok && !isHtml) return response.bytes().catch(throwNetworkError)
  const problem = response.ok ? 'the server sent an HTML page' : `HTTP status ${response.status}`
  throw new InputError(`Cannot load ${quote(url)} (${problem}). ${EXPORT_ADVICE}`)
}

async function fetchManifest(): Promise<void> {
  const text = new TextDecoder().decode(await fetchExportedFile(MANIFEST_FILE))
  const parsed: Manifest | undefined = await Promise.try(JSON.parse, text).catch(() => undefined)
  if (parsed?.format !== MANIFEST_FORMAT) {
    const url = quote(getExportedFileUrl(MANIFEST_FILE))
    throw new InputError(`${url} was not written by this version of facespace. ${EXPORT_ADVICE}`)
  }
  manifest = parsed
}

/** Must resolve before the functions below are called. A failed request is retried on the next call. */
export const loadManifest = (): Promise<void> =>
  (manifestRequest ??= fetchManifest().catch((error: unknown) => {
    manifestRequest = undefined
    throw error
  }))

export const isNetworkExported = ({ name }: CatalogEntry): boolean => manifest!.networks.includes(name)

/** False too if the site has no exported files, which an app that only reads cropped faces does not need. */
export const isHeicDecoderExported = (): Promise<boolean> =>
  loadManifest().then(
    () => manifest!.hasHeicDecoder,
    () => false,
  )

export const findExportedProfile = (id: string): MeasuredProfile | undefined => manifest?.profiles[id]
