/** Writes the files that an app serves to browsers, and the explorer as a static site. */
import { existsSync } from 'node:fs'
import { readdir, readFile, rm } from 'node:fs/promises'
import { basename, join } from 'node:path'
import { promisify } from 'node:util'
import { gunzip } from 'node:zlib'
import { InputError, quote } from '../core/index.ts'
import { type CatalogEntry, getCatalogEntry, type MeasuredProfile, NETWORK_CATALOG } from '../face/index.ts'
import { MANIFEST_FILE } from '../platform/browser/index.ts'
import {
  type BrowserFile,
  getPackagePath,
  isNetworkAvailable,
  listBrowserFiles,
  readBytes,
  readMeasuredProfile,
  tryStat,
  writeAtomic,
} from '../platform/node/index.ts'
import { loadEmbeddingModel } from './face-models.ts'
import { requireNetwork } from './network-selection.ts'

export interface ExportOptions {
  /** Names of networks, or paths of ONNX embedding models. Defaults to every bundled and installed network. */
  readonly networks?: readonly string[]
  /** Adds libheif (LGPL), for browsers that cannot decode HEIC. */
  readonly heic?: boolean
}

export interface ExportResult {
  readonly directory: string
  readonly networks: string[]
  readonly files: { readonly name: string; readonly bytes: number }[]
}

const EXPLORER_FILES = [
  'main.js',
  'main.css',
  'licences.txt',
  'shared/style.css',
  'shared/icon.svg',
  'explorer/worker.js',
  'explorer/photos/worker.js',
]
/** A static host sets no policy of its own. This one lets the page load its own files, and contact nothing else. */
const STATIC_SITE_POLICY =
  "default-src 'self'; script-src 'self' 'wasm-unsafe-eval'; worker-src 'self' blob:; img-src 'self' blob: data:; media-src 'self' blob:"

const isOnnxPath = (name: string): boolean => /\.onnx$/i.test(name)

/** The files that the explorer loads from `facespace/`. */
export const listExplorerNetworkFiles = (): Map<string, BrowserFile> =>
  listBrowserFiles(listExplorerNetworks(), { hasHeicDecoder: true, profiles: {} })

const listExplorerNetworks = (): CatalogEntry[] =>
  NETWORK_CATALOG.filter((entry) => entry.task !== 'liveness' && isNetworkAvailable(entry))

/** Every operation starts with detection, so the default detector is added if `names` has none. */
function selectNetworks(names: readonly string[]): CatalogEntry[] {
  const available = NETWORK_CATALOG.filter(isNetworkAvailable)
  if (names.length === 0) return available
  const entries = [...new Set(names)].filter((name) => !isOnnxPath(name)).map((name) => getCatalogEntry(name))
  for (const { task, name } of entries) requireNetwork(task, name)
  const isDetector = ({ task }: CatalogEntry): boolean => task === 'detection'
  return entries.some(isDetector) ? entries : [available.find(isDetector)!, ...entries]
}

/** Throws if writing `names` would replace a file in a directory that has no `marker` file of an earlier export. */
async function checkExportDirectory(
  directory: string,
  names: Iterable<string>,
  marker: string,
): Promise<void> {
  if (tryStat(directory)?.isDirectory() === false)
    throw new InputError(`${quote(directory)} is not a directory.`)
  if (existsSync(join(directory, marker))) return
  const conflict = [...names].find((name) => existsSync(join(directory, name)))
  if (conflict === undefined) return
  throw new InputError(
    `${quote(join(directory, conflict))} exists and is not part of an earlier export, so it was not replaced. Choose another directory, or delete that file.`,
  )
}

async function readBrowserFile(file: BrowserFile): Promise<Uint8Array | string> {
  if ('content' in file) return file.content
  const bytes = await readBytes(file.path)
  return file.path.endsWith('.gz') ? promisify(gunzip)(bytes) : bytes
}

/** `marker` is the manifest. A new directory gets an empty one first, so that an interrupted export can be repeated. */
async function writeFiles(
  directory: string,
  files: ReadonlyMap<string, BrowserFile>,
  marker: string,
): Promise<ExportResult['files']> {
  await checkExportDirectory(directory, files.keys(), marker)
  if (!existsSync(join(directory, marker))) await writeAtomic(join(directory, marker), '{}')
  return Array.fromAsync(files, async ([name, file]) => {
    const content = await readBrowserFile(file)
    await writeAtomic(join(directory, name), content)
    return { name, bytes: Buffer.byteLength(content) }
  })
}

/** Writes the networks and the inference runtime to `directory`, which an app then serves at `/facespace/`. */
export async function exportNetworks(
  directory: string,
  { networks: names = [], heic = false }: ExportOptions = {},
): Promise<ExportResult> {
  const networks = selectNetworks(names)
  const allNames = new Set(listBrowserFiles(NETWORK_CATALOG, { hasHeicDecoder: true, profiles: {} }).keys())
  const userFiles = new Map<string, BrowserFile>()
  const profiles: Record<string, MeasuredProfile> = {}
  for (const path of new Set(names.filter(isOnnxPath))) {
    const name = basename(path)
    if (allNames.has(name) || userFiles.has(name))
      throw new InputError(`${quote(path)} has the name of another exported file. Rename it.`)
    const { id } = await loadEmbeddingModel(path)
    const profile = readMeasuredProfile(id)
    if (profile) profiles[id] = profile
    userFiles.set(name, { path })
  }
  const files = new Map([...userFiles, ...listBrowserFiles(networks, { hasHeicDecoder: heic, profiles })])
  const wasExported = existsSync(join(directory, MANIFEST_FILE))
  const written = await writeFiles(directory, files, MANIFEST_FILE)
  for (const name of wasExported ? await readdir(directory) : [])
    if (allNames.has(name) && !files.has(name)) await rm(join(directory, name))
  return { directory, networks: [...networks.map(({ name }) => name), ...userFiles.keys()], files: written }
}

/** Writes the explorer to `directory` as a static site, which works at any path. */
export async function exportExplorer(directory: string): Promise<ExportResult> {
  const page = (await readFile(getPackagePath('dist/web/index.html'), 'utf8'))
    .replace(/ data-entry-url="[^"]*"/, '')
    .replace(
      '<title>',
      `<meta http-equiv="Content-Security-Policy" content="${STATIC_SITE_POLICY}" />\n    <title>`,
    )
  const files = new Map<string, BrowserFile>([['index.html', { content: page }]])
  for (const name of EXPLORER_FILES) files.set(name, { path: getPackagePath('dist/web', name) })
  for (const [name, file] of listExplorerNetworkFiles()) files.set(`facespace/${name}`, file)
  const networks = listExplorerNetworks().map(({ name }) => name)
  return { directory, networks, files: await writeFiles(directory, files, `facespace/${MANIFEST_FILE}`) }
}
