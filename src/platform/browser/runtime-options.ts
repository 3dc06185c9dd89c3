import { checkCount, checkOptionNames, InputError } from '../../core/index.ts'

export interface BrowserOptions {
  /** The URL of the directory that `facespace models export` wrote. Defaults to `/facespace/`. */
  readonly baseUrl?: string
  /** The number of inference threads on a cross-origin isolated page. Defaults to the number of cores, at most 4. */
  readonly threads?: number
  /** `auto`, the default, moves a network to WebGPU if that measures faster. The others use one back end only. */
  readonly backend?: 'auto' | 'wasm' | 'webgpu'
}

const BACKENDS = ['auto', 'wasm', 'webgpu']
const MAX_DEFAULT_THREADS = 4

let configured: BrowserOptions = {}
let resolved: Required<BrowserOptions> | undefined

/** Sets how this page or Worker loads and runs networks. Call it before the first photo. It has no effect in Node.js. */
export function configureBrowser(options: BrowserOptions): void {
  checkOptionNames(options, ['baseUrl', 'threads', 'backend'])
  checkCount('threads', options.threads)
  if (options.backend !== undefined && !BACKENDS.includes(options.backend))
    throw new InputError(`backend is "${options.backend}". Give one of ${BACKENDS.join(', ')}.`)
  const names = Object.keys(options) as (keyof BrowserOptions)[]
  // A repeated call, as hot module replacement makes, changes nothing.
  if (resolved && names.some((name) => options[name] !== configured[name]))
    throw new InputError('The networks are already loaded. Call configureBrowser before the first photo.')
  configured = { ...configured, ...options }
}

/** The options with their defaults. They cannot change after the first call. */
export function getBrowserOptions(): Required<BrowserOptions> {
  const { baseUrl = '/facespace/', backend = 'auto', threads } = configured
  return (resolved ??= {
    // A Worker that was started from a blob: URL has only an origin to resolve against.
    baseUrl: new URL(
      String(baseUrl).replace(/\/?$/, '/'),
      location.protocol === 'blob:' ? location.origin : location.href,
    ).href,
    threads: crossOriginIsolated
      ? (threads ?? Math.min(MAX_DEFAULT_THREADS, navigator.hardwareConcurrency))
      : 1,
    backend,
  })
}
