/** Writes to paths that users chose, without replacing an input or a file of another kind. */
import { statSync } from 'node:fs'
import { resolve } from 'node:path'
import { InputError, quote } from '../../core/index.ts'
import { type FileContent, writeAtomic } from './atomic-write.ts'
import { readFileHead, tryStat } from './files.ts'
import { getOutputKind, type OutputKindName } from './output-kinds.ts'
import { encodePath } from './path-encoding.ts'

export interface OutputFile {
  /** Undefined if this output was not requested. */
  readonly path: string | undefined
  readonly kind: OutputKindName
}

/** Enough for the header line of a table with many text columns. */
const SIGNATURE_BYTES = 64 * 1024

/** An empty file, such as `mktemp` creates, may be replaced by any kind. */
function checkReplaceable(path: string, kind: OutputKindName): void {
  const existing = tryStat(path)
  if (!existing?.isFile() || existing.size === 0) return
  const { signature, description } = getOutputKind(kind)
  if (signature.test(Buffer.from(readFileHead(path, SIGNATURE_BYTES)).toString('latin1'))) return
  throw new InputError(
    `${quote(path)} exists and is not ${description}, so it was not replaced. Choose another path for the output, or delete that file.`,
  )
}

/** The device and inode of `path`, which are the same through every link. Undefined if it is inaccessible. */
function getFileId(path: string): string | undefined {
  try {
    const { dev, ino } = statSync(encodePath(path), { bigint: true })
    return `${dev}:${ino}`
  } catch {
    return undefined
  }
}

/**
 * Throws if one of `outputs` is one of `inputs`, another output, or an existing file of another kind. Call it
 * before the computation, so that an invalid path costs no time and no output is written.
 */
export function checkOutputFiles(
  outputs: readonly OutputFile[],
  inputs: readonly (string | undefined)[],
): void {
  let inputIds: Set<string | undefined> | undefined
  const outputIds = new Set<string>()
  for (const { path, kind } of outputs) {
    if (path === undefined) continue
    const existingId = getFileId(path)
    const id = existingId ?? resolve(path)
    if (outputIds.has(id)) {
      throw new InputError(
        `Two outputs have the path ${quote(path)}, so one would be lost. Give each its own.`,
      )
    }
    outputIds.add(id)
    if (existingId === undefined) continue
    inputIds ??= new Set(inputs.map((input) => input && getFileId(input)))
    if (inputIds.has(id)) {
      throw new InputError(
        `${quote(path)} is also an input, and would be lost. Choose another path for the output.`,
      )
    }
    checkReplaceable(path, kind)
  }
}

/** Writes atomically, with the permissions of `kind`. Throws if `path` holds a file of another kind. */
export async function writeOutput(path: string, kind: OutputKindName, data: FileContent): Promise<void> {
  checkReplaceable(path, kind)
  await writeAtomic(path, data, getOutputKind(kind))
}
