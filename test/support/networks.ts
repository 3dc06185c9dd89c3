import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { vi } from 'vitest'
import { getSharedDataPath } from './shared.ts'

/** The publishers' weight files. */
export const WEIGHT_MIRROR = getSharedDataPath('../models')

/** Points this process, and those that it starts, at an empty models directory until the result is disposed. */
export function useModelsDirectory() {
  const path = mkdtempSync(join(tmpdir(), 'facespace-models-'))
  const previous = process.env.FACESPACE_MODELS_DIR
  vi.stubEnv('FACESPACE_MODELS_DIR', path)
  return {
    path,
    [Symbol.dispose]() {
      vi.stubEnv('FACESPACE_MODELS_DIR', previous)
      rmSync(path, { recursive: true })
    },
  }
}
