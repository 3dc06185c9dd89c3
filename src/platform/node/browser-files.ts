/** The files that facespace needs in a browser: networks, the inference runtime and a manifest. */
import { createRequire } from 'node:module'
import { dirname, join } from 'node:path'
import type { CatalogEntry } from '../../face/index.ts'
import { HEIC_DECODER_FILE, type Manifest, MANIFEST_FILE, MANIFEST_FORMAT } from '../browser/index.ts'
import { getNetworkFilePath } from './network-files.ts'

/** A file on disk, which is compressed with gzip if its path ends in `.gz`, or the content itself. */
export type BrowserFile = { readonly path: string } | { readonly content: string | Uint8Array }

/** The landmark network serves every detector, so it has no catalog entry. */
const LANDMARK_FILE = 'face-mesh'
const BUNDLED_FILES: Record<string, readonly string[]> = {
  blazeface: ['blazeface-short', 'blazeface-full'],
  dlib: ['descriptor'],
}
/** Scripts are renamed to .js, because some web servers know no media type for .mjs. */
const RUNTIME_FILES: Record<string, string> = {
  'onnxruntime-wasm.js': 'ort.wasm.bundle.min.mjs',
  'onnxruntime-wasm.wasm': 'ort-wasm-simd-threaded.wasm.gz',
  'onnxruntime-webgpu.js': 'ort.jspi.bundle.min.mjs',
  'onnxruntime-webgpu.wasm': 'ort-wasm-simd-threaded.jspi.wasm.gz',
}

const resolveModule = (specifier: string): string => createRequire(import.meta.url).resolve(specifier)

export const getPackagePath = (...segments: string[]): string =>
  join(dirname(resolveModule('facespace/package.json')), ...segments)

const getNetworkFileNames = ({ name, source }: CatalogEntry): readonly string[] =>
  source?.files.map(({ fileName }) => fileName) ?? BUNDLED_FILES[name]

function formatNetworkNotices(networks: readonly CatalogEntry[]): string {
  const lines = networks.flatMap(({ name, publisher, license, source }) =>
    source
      ? [
          `${name}: by ${publisher}, ${license}, converted to ONNX from https://github.com/${source.repository}\n`,
        ]
      : [],
  )
  return `The terms of the runtime and the bundled networks are in THIRD-PARTY-NOTICES.md.\n${lines.join('')}`
}

/** The files that serve `networks`, by name. The manifest is last, so that it is written after the files it lists. */
export function listBrowserFiles(
  networks: readonly CatalogEntry[],
  { hasHeicDecoder, profiles }: Pick<Manifest, 'hasHeicDecoder' | 'profiles'>,
): Map<string, BrowserFile> {
  const files = new Map<string, BrowserFile>()
  for (const name of [LANDMARK_FILE, ...networks.flatMap(getNetworkFileNames)])
    files.set(`${name}.onnx`, { path: getNetworkFilePath(name) })
  for (const [name, source] of Object.entries(RUNTIME_FILES))
    files.set(name, { path: getPackagePath('assets/onnxruntime/wasm', source) })
  if (hasHeicDecoder) {
    files.set(HEIC_DECODER_FILE, { path: resolveModule('libheif-js/libheif-wasm/libheif-bundle.mjs') })
    files.set('libheif-licence.txt', { path: resolveModule('libheif-js/libheif-wasm/LICENSE') })
  }
  files.set('THIRD-PARTY-NOTICES.md', { path: getPackagePath('THIRD-PARTY-NOTICES.md') })
  files.set('networks.txt', { content: formatNetworkNotices(networks) })
  const names = networks.map(({ name }) => name)
  const manifest: Manifest = { format: MANIFEST_FORMAT, networks: names, hasHeicDecoder, profiles }
  return files.set(MANIFEST_FILE, { content: JSON.stringify(manifest) })
}
