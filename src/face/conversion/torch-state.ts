/** Reads a PyTorch state dictionary in the legacy format: five pickles, then the storages. It executes nothing. */
import { BufferReader, Parser } from 'pickleparser'

export interface TorchTensor {
  readonly shape: readonly number[]
  readonly values: Float32Array
}

interface Storage {
  readonly itemSize: number
  bytes?: ArrayBuffer
}

interface TensorReference {
  readonly storage: Storage
  readonly offset: number
  readonly shape: readonly number[]
}

/** The first pickle is a magic number that is too large for the parser. */
const MAGIC_PICKLE_BYTES = 15
/** The format version and a description of the system. */
const HEADER_PICKLE_COUNT = 2

/** The parser calls this for each Python name, and never resolves one by itself. */
function resolveName(module: string, name: string): (...parameters: never[]) => unknown {
  if (name === 'OrderedDict') return () => ({})
  if (name === 'FloatStorage') return () => Float32Array.BYTES_PER_ELEMENT
  if (name === 'LongStorage') return () => BigInt64Array.BYTES_PER_ELEMENT
  if (name === '_rebuild_tensor_v2')
    return (storage: Storage, offset: number, shape: number[]): TensorReference => ({
      storage,
      offset,
      shape,
    })
  throw new TypeError(`The state dictionary refers to ${module}.${name}, which is not supported.`)
}

/** Returns the float32 tensors by name. */
export function readTorchState(file: Uint8Array): Map<string, TorchTensor> {
  const storages = new Map<string, Storage>()
  function resolveStorage(id: unknown): Storage {
    const [, getItemSize, key] = id as [string, () => number, string]
    return storages.getOrInsert(key, { itemSize: getItemSize() })
  }
  const parser = new Parser({
    nameResolver: { resolve: resolveName },
    persistentResolver: { resolve: resolveStorage },
  })
  const reader = new BufferReader(file.subarray(MAGIC_PICKLE_BYTES))
  for (let i = 0; i < HEADER_PICKLE_COUNT; i++) parser.read(reader)
  const references = parser.read<Record<string, TensorReference>>(reader)
  for (const key of parser.read<string[]>(reader)) {
    const storage = storages.get(key)!
    storage.bytes = Uint8Array.from(reader.bytes(reader.uint64() * storage.itemSize)).buffer
  }
  const tensors = new Map<string, TorchTensor>()
  for (const [name, { storage, offset, shape }] of Object.entries(references)) {
    if (storage?.itemSize !== Float32Array.BYTES_PER_ELEMENT) continue
    const length = shape.reduce((product, size) => product * size, 1)
    tensors.set(name, { shape, values: new Float32Array(storage.bytes!, offset * storage.itemSize, length) })
  }
  return tensors
}
