import { InputError } from '../core/index.ts'
import { applyPatch } from './binary-patch.ts'
import type { Address, Kernels } from './kernel-types.ts'
import { relaxedPatch, wasmHex } from './kernels.generated.ts'
import { canBlock, getDefaultThreadCount, startWorker } from './workers.ts'

const PAGE_BYTES = 1 << 16
const MAX_PAGES = 1 << 16
/** The first address that can be allocated. The threads' control block is below it. */
const FIRST_ADDRESS = 1024
/** Kernels read up to this far past the end of their data. */
const OVERREAD_BYTES = 64
/** Workers start after this many operations (about 10 ms), when they likely repay their startup cost. */
const MIN_THREADED_OPERATIONS = 2e8
/** The cache of `getCached` is cleared once it exceeds this size. */
const MAX_CACHE_BYTES = 192 << 20
/** WebAssembly memory cannot shrink, so a workspace larger than this is released when idle. */
const MAX_IDLE_BYTES = 256 << 20
const IDLE_TIMEOUT_MS = 2000

let module: WebAssembly.Module | undefined
let current: Workspace | undefined
let threadLimit: number | undefined

export const roundUp = (value: number, unit: number): number => Math.ceil(value / unit) * unit

/** Returns the row stride in bytes for `length` doubles: whole cache lines, avoiding cache conflicts. */
export function computeStride(length: number): number {
  const bytes = 8 * roundUp(Math.max(1, length), 8)
  return bytes % 2048 === 0 ? bytes + 64 : bytes
}

/** The memory that kernels and their threads share. It is allocated as a stack, and freed by `withWorkspace`. */
export class Workspace {
  readonly kernels: Kernels
  /** The whole memory as doubles. Allocation can replace this view; older views stay valid for older addresses. */
  heap: Float64Array
  private top: Address = FIRST_ADDRESS
  private depth: number = 0
  private cache: WeakMap<object, Address> = new WeakMap()
  private operationCount: number = 0
  private idleTimer: ReturnType<typeof setTimeout> | undefined
  private readonly memory: WebAssembly.Memory
  private readonly module: WebAssembly.Module

  /** @internal Users without the DOM's types have no `WebAssembly` namespace. */
  constructor(module: WebAssembly.Module) {
    this.module = module
    this.memory = new WebAssembly.Memory({ initial: 16, maximum: MAX_PAGES, shared: true })
    this.kernels = new WebAssembly.Instance(module, { env: { memory: this.memory } })
      .exports as unknown as Kernels
    this.heap = new Float64Array(this.memory.buffer)
  }

  /** Allocates `bytes` of uninitialized memory. */
  allocate(bytes: number): Address {
    const address = this.top
    const end = address + roundUp(bytes, 64)
    this.checkCapacity(end - address)
    if (end + OVERREAD_BYTES > this.heap.byteLength) {
      const pages = this.heap.byteLength / PAGE_BYTES
      const requiredPages = Math.min(MAX_PAGES, Math.ceil((1.25 * end + OVERREAD_BYTES) / PAGE_BYTES))
      this.memory.grow(requiredPages - pages)
      this.heap = new Float64Array(this.memory.buffer)
    }
    this.top = end
    return address
  }

  /** Throws, before a job starts, if allocating `bytes` more would exceed WebAssembly's 4 GiB. */
  checkCapacity(bytes: number): void {
    if (this.top + bytes + OVERREAD_BYTES <= MAX_PAGES * PAGE_BYTES) return
    throw new InputError(
      `This matrix needs ${((this.top + bytes) / 2 ** 30).toFixed(1)} GiB of working memory, and the limit is 4 GiB. ` +
        'Ask for fewer components, or use IncrementalPca.',
    )
  }

  allocateZeros(bytes: number): Address {
    const address = this.allocate(bytes)
    this.kernels.clear(address, Math.ceil(bytes / 8))
    return address
  }

  viewDoubles(address: Address, length: number): Float64Array {
    return this.heap.subarray(address / 8, address / 8 + length)
  }

  view<View>(
    type: new (buffer: ArrayBufferLike, byteOffset: number, length: number) => View,
    address: Address,
    length: number,
  ): View {
    return new type(this.heap.buffer, address, length)
  }

  /** Adds `operations` to the total of arithmetic. Workers start at `MIN_THREADED_OPERATIONS`. */
  recordWork(operations: number): void {
    const previousCount = this.operationCount
    this.operationCount += operations
    if (previousCount >= MIN_THREADED_OPERATIONS || this.operationCount < MIN_THREADED_OPERATIONS) return
    if (canBlock) this.kernels.allowSleep()
    const threads = threadLimit ?? getDefaultThreadCount()
    for (let i = 1; i < threads; i++) startWorker({ module: this.module, memory: this.memory })
  }

  /** Returns the address for `key`. On a miss, `fill` writes to `bytes` of zeros. Call outside any scope. */
  getCached(key: object, bytes: number, fill: (address: Address) => void): Address {
    let address = this.cache.get(key)
    if (address !== undefined) return address
    if (this.top > Math.max(MAX_CACHE_BYTES, 2 * bytes)) {
      this.cache = new WeakMap()
      this.top = FIRST_ADDRESS
    }
    address = this.allocateZeros(bytes)
    fill(address)
    this.cache.set(key, address)
    return address
  }

  scope<Result>(callback: (workspace: Workspace) => Result): Result {
    const { top } = this
    this.depth++
    try {
      return callback(this)
    } finally {
      this.kernels.finishJob()
      this.top = top
      if (--this.depth === 0 && this.heap.byteLength - top > MAX_IDLE_BYTES) this.releaseWhenIdle()
    }
  }

  private releaseWhenIdle(): void {
    clearTimeout(this.idleTimer)
    this.idleTimer = setTimeout(() => current === this && releaseWorkspace(), IDLE_TIMEOUT_MS)
    this.idleTimer.unref?.()
  }
}

/** Compiles the kernels with fused multiply-add, or without it if the engine lacks relaxed SIMD, as Safari does. */
function compileModule(): WebAssembly.Module {
  const base = Uint8Array.fromHex(wasmHex)
  const relaxed = applyPatch(base, relaxedPatch)
  return new WebAssembly.Module(WebAssembly.validate(relaxed) ? relaxed : base)
}

export function getWorkspace(): Workspace {
  module ??= compileModule()
  return (current ??= new Workspace(module))
}

/** Runs `callback`, then frees all workspace memory that it allocated. */
export function withWorkspace<Result>(callback: (workspace: Workspace) => Result): Result {
  return getWorkspace().scope(callback)
}

function releaseWorkspace(): void {
  current?.kernels.stopWorkers()
  current = undefined
}

/** Sets the threads for large jobs, including the calling one. The default is one per core, up to 8. */
export function setThreads(count?: number): void {
  if (count !== undefined && !(Number.isInteger(count) && count >= 1 && count <= 64)) {
    throw new InputError(`The number of threads must be a whole number from 1 to 64, not ${count}.`)
  }
  threadLimit = count
  releaseWorkspace()
}
