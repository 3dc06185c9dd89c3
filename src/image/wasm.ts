/** The float-plane kernels and their scratch memory, which holds no state between calls. */
import { wasmHex } from './kernels.generated.ts'

type KernelName =
  | 'convertFromBytes'
  | 'combineRows'
  | 'transpose'
  | 'subtractPlanes'
  | 'applyTanh'
  | 'computeDifferences'
  | 'poolHistograms'
  | 'standardizeCells'
type Kernels = Record<KernelName, (...parameters: number[]) => void> & { readonly memory: WebAssembly.Memory }

let instance: Kernels | undefined
let floats: Float32Array = new Float32Array(0)

/** Returns the kernels, with their memory grown to at least `floatCount` floats. */
export function getKernels(floatCount: number): { kernels: Kernels; floats: Float32Array } {
  instance ??= new WebAssembly.Instance(new WebAssembly.Module(Uint8Array.fromHex(wasmHex)))
    .exports as unknown as Kernels
  const { memory } = instance
  if (floatCount > floats.length) {
    memory.grow(Math.max(0, Math.ceil((4 * floatCount - memory.buffer.byteLength) / 65_536)))
    floats = new Float32Array(memory.buffer)
  }
  return { kernels: instance, floats }
}

/**
 * Copies `arrays` into kernel memory (a number reserves that many floats) and passes their addresses to
 * `callback`. `read` returns a view of the memory at an address.
 */
export function withKernelArrays<Result>(
  arrays: readonly (Float32Array | number)[],
  callback: (
    kernels: Kernels,
    addresses: number[],
    read: (address: number, length: number) => Float32Array,
  ) => Result,
): Result {
  let end = 0
  const addresses = arrays.map((array) => {
    const address = 4 * end
    // Padding, because kernels access memory past the end of their data.
    end += ((typeof array === 'number' ? array : array.length) + 19) & ~3
    return address
  })
  const { kernels, floats } = getKernels(end)
  arrays.forEach((array, i) => typeof array === 'number' || floats.set(array, addresses[i] / 4))
  return callback(kernels, addresses, (address, length) => floats.subarray(address / 4, address / 4 + length))
}
