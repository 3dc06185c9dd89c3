import { execFile } from 'node:child_process'
import { fileURLToPath } from 'node:url'
import { promisify } from 'node:util'
import type { FuzzResult, ResourceLimits } from './trials.ts'

/** Maps each parser's name to the module that exports a target of that name. */
export const PARSERS: Readonly<Record<string, string>> = {
  pnm: './images.ts',
  png: './images.ts',
  bmp: './images.ts',
  jpeg: './containers.ts',
  tiff: './containers.ts',
  heic: './containers.ts',
  mat: './matrices.ts',
  npy: './matrices.ts',
  npz: './tables.ts',
  xlsx: './tables.ts',
  parquet: './tables.ts',
  sparseMat: './tables.ts',
  mtx: './tables.ts',
  csv: './tables.ts',
  number: './numbers.ts',
  list: './lists.ts',
  pairs: './lists.ts',
  espdl: './weights.ts',
  torch: './weights.ts',
  yunet: './weights.ts',
  model: './models.ts',
  subspace: './models.ts',
  tableModel: './models.ts',
}

export const DEFAULT_LIMITS: ResourceLimits = { seconds: 2, megabytes: 512 }

export interface FuzzOptions {
  readonly name: string
  readonly files: number
  readonly seed: number
  readonly module?: string
  readonly limits?: ResourceLimits
}

/** Fuzzes one parser in a child process. Rejects if the process crashes or exceeds a limit. */
export async function fuzz({
  name,
  files,
  seed,
  module = PARSERS[name],
  limits = DEFAULT_LIMITS,
}: FuzzOptions): Promise<FuzzResult> {
  const childPath = fileURLToPath(new URL('child.ts', import.meta.url))
  const serializedOptions = JSON.stringify({ module, name, files, seed, limits })
  const { stdout } = await promisify(execFile)(process.execPath, [childPath, serializedOptions]).catch(
    (error) => {
      throw new Error(`${name} stopped (${error.signal ?? error.code}): ${error.stderr}`)
    },
  )
  return JSON.parse(stdout)
}
