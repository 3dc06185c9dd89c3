import { isBytes } from './input.ts'
import { type Address, PanelFormat } from './kernel-types.ts'
import type { Dense, NumericArray } from './matrix.ts'
import { roundUp, type Workspace } from './workspace.ts'

/** A lazy operand of a product: (matrix − shift)·scale by column, optionally transposed. */
export interface Operand {
  readonly matrix: Dense
  readonly transposed?: boolean
  /** Use only this many leading lines. */
  readonly lines?: number
  /** Row `groups[i]` of `centers` is subtracted from row i, before `shift`. */
  readonly grouping?: { readonly groups: ArrayLike<number>; readonly centers: Dense<Float64Array> }
  readonly shift?: ArrayLike<number>
  readonly scale?: ArrayLike<number>
}

/** Returns the number of lines: the rows of the operand after any transposition. */
export const getLineCount = ({ matrix, transposed, lines }: Operand): number =>
  lines ?? (transposed ? matrix.cols : matrix.rows)
/** Returns the length of each line, which is the dimension that a product sums over. */
export const getDepth = ({ matrix, transposed }: Operand): number => (transposed ? matrix.rows : matrix.cols)

/** Steps per panel: 8 kB, so that two panels fit in the L1 cache. */
const PANEL_STEPS = 256

type StagingArray = Uint8Array | Float32Array | Float64Array

/**
 * Feeds an operand to the product kernel in blocks, so that the matrix stays outside WebAssembly memory.
 * `stage` copies a block in on the calling thread, and `pack` rearranges it into panels on all threads.
 */
export class Panels {
  readonly address: Address
  readonly format: number
  /** The maximum depth of one block. */
  readonly blockDepth: number
  /** For a transposed operand, the sum of each line over the blocks packed so far. */
  readonly sums: Address
  private readonly staging: StagingArray
  private readonly shift: Address
  private readonly scale: Address
  private block:
    { address: Address; stride: number; lines: number; depth: number; column: number } | undefined
  private readonly workspace: Workspace
  private readonly operand: Operand

  /** `useIntegers` requires byte data, an integer `shift` from 0 to 255, and no `scale`. */
  constructor(workspace: Workspace, operand: Operand, maxLines: number, useIntegers: boolean = false) {
    this.workspace = workspace
    this.operand = operand
    const { data, cols } = operand.matrix
    const narrowType = isBytes(data) ? Uint8Array : data instanceof Float32Array ? Float32Array : undefined
    const type = narrowType && !operand.grouping ? narrowType : Float64Array
    this.format =
      (type === Uint8Array ? PanelFormat.fromBytes : type === Float32Array ? PanelFormat.fromFloats : 0) |
      (useIntegers ? PanelFormat.toIntegers : 0) |
      (operand.transposed ? PanelFormat.linesAreColumns : 0)
    this.blockDepth = Math.min(getDepth(operand), useIntegers ? 2 * PANEL_STEPS : PANEL_STEPS)

    const lines = roundUp(maxLines, 8)
    this.address = workspace.allocate(lines * roundUp(this.blockDepth, 8) * (useIntegers ? 2 : 8))
    const entries = (lines + 16) * (this.blockDepth + 16)
    this.staging = workspace.view<StagingArray>(
      type,
      workspace.allocate(entries * type.BYTES_PER_ELEMENT),
      entries,
    )

    const padded = 8 * (cols + 8)
    this.sums = workspace.allocateZeros(padded)
    this.shift = workspace.allocateZeros(padded)
    this.scale = workspace.allocateZeros(padded)
    if (operand.shift)
      workspace
        .view<Int16Array | Float64Array>(useIntegers ? Int16Array : Float64Array, this.shift, cols)
        .set(operand.shift)
    if (operand.scale) workspace.viewDoubles(this.scale, cols).set(operand.scale)
    else workspace.viewDoubles(this.scale, cols).fill(1)
  }

  stage(firstLine: number, lines: number, firstDepth: number): void {
    const { matrix, transposed, grouping } = this.operand
    const depth = Math.min(this.blockDepth, getDepth(this.operand) - firstDepth)
    const column = transposed ? firstLine : firstDepth
    const width = transposed ? lines : depth
    const height = transposed ? depth : lines
    const from = (transposed ? firstDepth : firstLine) * matrix.cols + column
    const { data } = matrix
    const entryBytes = this.staging.BYTES_PER_ELEMENT
    // Engines copy into shared memory a word at a time only when both sides have the same alignment.
    const perWord = 8 / entryBytes
    const to = (data.byteOffset / data.BYTES_PER_ELEMENT + from) % perWord
    const step = width + ((matrix.cols - width) % perWord)
    if (grouping)
      for (let i = 0; i < height; i++) this.copyCentered(from + i * matrix.cols, width, to + i * step)
    else if (width === matrix.cols) this.copy(data, from, height * width, to)
    else for (let i = 0; i < height; i++) this.copy(data, from + i * matrix.cols, width, to + i * step)
    this.block = {
      address: this.staging.byteOffset + to * entryBytes,
      stride: step * entryBytes,
      lines,
      depth,
      column,
    }
  }

  private copy(data: NumericArray, from: number, length: number, to: number): void {
    this.staging.set(data.subarray(from, from + length), to)
  }

  private copyCentered(from: number, length: number, to: number): void {
    const { data, cols } = this.operand.matrix
    const { groups, centers } = this.operand.grouping!
    const { staging } = this
    const means = centers.data
    const center = groups[Math.floor(from / cols)] * cols + (from % cols)
    for (let j = 0; j < length; j++) staging[to + j] = data[from + j] - means[center + j]
  }

  /** Packs the staged block, and returns its depth. */
  pack(): number {
    const { address, stride, lines, depth, column } = this.block!
    const shift = this.shift + column * (this.format & PanelFormat.toIntegers ? 2 : 8)
    const offset = 8 * column
    this.workspace.kernels.pack(
      this.address,
      this.format,
      address,
      stride,
      lines,
      depth,
      shift,
      this.scale + offset,
      this.sums + offset,
    )
    return depth
  }
}
