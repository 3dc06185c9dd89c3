/** Decodes HEIC files in a pool of worker threads. */
import { availableParallelism } from 'node:os'
import { Tinypool } from 'tinypool'
import { checkHeicNotTruncated, checkImageDimensions, type Picture } from '../../../image/index.ts'

/** Each thread holds several copies of an image. */
const MAX_THREADS = 8
/** WebAssembly memory is released only when its thread exits. */
const IDLE_TIMEOUT_MS = 2000

let pool: Tinypool | undefined

/** Threads start on demand, and idle ones do not keep the process alive. */
function startPool(): Tinypool {
  const newPool = new Tinypool({
    minThreads: 0,
    maxThreads: Math.min(MAX_THREADS, availableParallelism()),
    idleTimeout: IDLE_TIMEOUT_MS,
    // The threads must not inherit the caller's flags, such as --inspect.
    execArgv: [],
  })
  // If a thread fails to start, its tasks would otherwise never settle.
  return newPool.on('error', () => {
    if (pool === newPool) pool = undefined
    void newPool.destroy()
  })
}

export async function decodeHeic(bytes: Uint8Array): Promise<Picture> {
  checkHeicNotTruncated(bytes)
  const { THREAD_FILE } = await import('./heic-thread.ts')
  pool ??= startPool()
  const image: Picture = await pool.run(bytes, { filename: THREAD_FILE })
  checkImageDimensions(image.width, image.height)
  return image
}
