import { createSeededRandom, type Random } from '../core/index.ts'
import type { Eigenpairs } from './eigenpairs.ts'
import type { Address } from './kernel-types.ts'
import { Matrix } from './matrix.ts'
import { allocateProductScratch } from './product.ts'
import { allocateRows } from './reflectors.ts'
import { allocateSymmetric, type Symmetric } from './symmetric.ts'
import { computeStride, type Workspace } from './workspace.ts'

/** A symmetric `size`×`size` matrix A, known only by its products. */
export interface Operator {
  readonly size: number
  /** The number of vectors that `apply` multiplies at once: 1, 2 or 4. */
  readonly blockSize: number
  /** The approximate multiply-adds for each vector. */
  readonly cost: number
  /** Computes Y = AX. Vectors are `computeStride(size)` bytes apart, and `y` has space for 8 blocks. */
  apply(x: Address, y: Address): void
}

/** The basis is transformed in place, this many columns at a time. */
const TRANSFORM_COLUMNS = 512

/** An orthonormal basis of a block Krylov space, followed by the next block to be multiplied. */
export class KrylovBasis {
  /** An estimate of the operator's norm, from the products so far. */
  norm: number = 0
  productCount: number = 0
  /** Column j of the operator projected onto the basis: its last entries up to the diagonal. */
  private columns: number[][] = []
  /** The first vector that is not orthogonal to the next product. */
  private firstCoupled: number = 0
  /** The triangular factor that maps the next block to the part of the last product outside the basis. */
  private coupling: Float64Array
  private readonly address: Address
  private readonly stride: number
  private readonly work: Address
  private readonly random: Random = createSeededRandom(1)
  private readonly workspace: Workspace
  private readonly operator: Operator
  private readonly blockSize: number

  /** `blockSize` is even, and a multiple of the operator's. `capacity` excludes the next block. */
  constructor(workspace: Workspace, operator: Operator, blockSize: number, capacity: number) {
    this.workspace = workspace
    this.operator = operator
    this.blockSize = blockSize
    this.stride = computeStride(operator.size)
    this.address = workspace.allocate((capacity + blockSize) * this.stride)
    this.work = workspace.allocateZeros(8 * Math.min(4, blockSize) * this.stride)
    for (let c = 0; c < blockSize; c++) this.randomize(c)
    this.coupling = this.orthonormalizeBlock(0)
  }

  get length(): number {
    return this.columns.length
  }

  private getVector(index: number): Address {
    return this.address + index * this.stride
  }

  /** Multiplies the next block, which joins the basis, and makes the product the next block. */
  extend(): void {
    const { workspace, operator, blockSize, stride, work, length: first } = this
    const { kernels } = workspace
    const next = first + blockSize
    workspace.recordWork(2 * blockSize * operator.cost)
    for (let c = 0; c < blockSize; c += operator.blockSize) {
      operator.apply(this.getVector(first + c), work)
      kernels.setScaled(this.getVector(next + c), 1, work, (operator.blockSize * stride) / 8)
    }
    for (let c = 0; c < blockSize; c++) {
      const product = this.getVector(next + c)
      kernels.clear(product + 8 * operator.size, stride / 8 - operator.size)
      this.norm = Math.max(this.norm, Math.sqrt(kernels.dot(product, product, operator.size)))
      const column: number[] = []
      for (let i = this.firstCoupled; i < next; i++) {
        const entry = this.removeComponent(product, this.getVector(i))
        if (i <= first + c) column.push(entry)
      }
      this.columns.push(column)
    }
    this.productCount += blockSize
    this.firstCoupled = first
    if (Number.isFinite(this.norm)) this.coupling = this.orthonormalizeBlock(next)
  }

  /** Subtracts the component of `vector` along `unit`, and returns it. */
  private removeComponent(vector: Address, unit: Address): number {
    const { kernels } = this.workspace
    const component = kernels.dot(vector, unit, this.operator.size)
    kernels.addScaled(vector, -component, unit, this.operator.size)
    return component
  }

  /** Sets a vector to a random one of about unit length. */
  private randomize(index: number): void {
    const { size } = this.operator
    const vector = this.workspace.viewDoubles(this.getVector(index), this.stride / 8).fill(0, size)
    const scale = Math.sqrt(12 / size)
    for (let i = 0; i < size; i++) vector[i] = scale * (this.random() - 0.5)
  }

  /** Makes the block at `first` orthonormal, and orthogonal to the vectors before it. Returns its QR factor. */
  private orthonormalizeBlock(first: number): Float64Array {
    const { blockSize, stride, work } = this
    const { kernels } = this.workspace
    const factor = this.factorBlock(first, Number.EPSILON * this.norm)
    const step = blockSize % 4 === 0 ? 4 : 2
    // Gram–Schmidt against the whole basis repeats until a pass leaves the unit vectors almost unchanged.
    for (let isDone = false; !isDone;) {
      for (let c = 0; c < blockSize; c += step) {
        const vectors = this.getVector(first + c)
        kernels.multiplyNormal(this.address, stride, first, this.operator.size, vectors, work, step, false)
        kernels.addScaled(vectors, -1, work, (step * stride) / 8)
      }
      isDone = this.factorBlock(first, 1e-8).every((entry, i) => i % (blockSize + 1) !== 0 || entry > 0.7)
    }
    return factor
  }

  /** Gram–Schmidt within a block. A vector with no more than `minNorm` left is replaced by a random one. */
  private factorBlock(first: number, minNorm: number): Float64Array {
    const { blockSize } = this
    const { kernels } = this.workspace
    const { size } = this.operator
    const factor = new Float64Array(blockSize * blockSize)
    for (let c = 0; c < blockSize; c++) {
      const vector = this.getVector(first + c)
      for (let r = 0; r < c; r++)
        factor[r * blockSize + c] = this.removeComponent(vector, this.getVector(first + r))
      let norm = Math.sqrt(kernels.dot(vector, vector, size))
      if (norm > minNorm) factor[c * blockSize + c] = norm
      else {
        this.randomize(first + c)
        for (let r = 0; r < c; r++) this.removeComponent(vector, this.getVector(first + r))
        norm = Math.sqrt(kernels.dot(vector, vector, size))
      }
      kernels.setScaled(vector, 1 / norm, vector, size)
    }
    return factor
  }

  /** Allocates the operator projected onto the basis. */
  loadProjection(): Symmetric {
    const matrix = allocateSymmetric(this.workspace, this.length)
    const { heap } = this.workspace
    const [start, step] = [matrix.address / 8, matrix.stride / 8]
    this.columns.forEach((column, j) => {
      for (let k = 0, i = j + 1 - column.length; i <= j; k++, i++)
        heap[start + i * step + j] = heap[start + j * step + i] = column[k]
    })
    return matrix
  }

  /** ‖Ay − θy‖ for the Ritz vector y that has `coordinates` in the basis. */
  computeResidual(coordinates: Float64Array): number {
    const { blockSize, coupling } = this
    const last = coordinates.subarray(-blockSize)
    return Math.hypot(
      ...last.map((_, r) => last.reduce((sum, entry, c) => sum + coupling[r * blockSize + c] * entry, 0)),
    )
  }

  /** Replaces the basis by the Ritz vectors of `pairs`. The iteration can continue from them (a thick restart). */
  restart({ values, vectors: coordinates }: Eigenpairs): void {
    const { workspace, stride, length } = this
    const { kernels } = workspace
    const { rows } = coordinates
    const { size } = this.operator
    workspace.scope(() => {
      const weights = workspace.allocate(8 * (rows + 4) * length)
      workspace.heap.set(coordinates.data, weights / 8)
      const chunk = allocateRows(workspace, rows, Math.min(size, TRANSFORM_COLUMNS))
      const scratch = allocateProductScratch(workspace, rows, Math.min(size, TRANSFORM_COLUMNS), length)
      for (let first = 0; first < size; first += TRANSFORM_COLUMNS) {
        const [corner, cols] = [this.address + 8 * first, Math.min(TRANSFORM_COLUMNS, size - first)]
        // prettier-ignore
        kernels.multiplyRowMajor(chunk.address, chunk.stride, weights, 8 * length, corner, stride, rows, cols, length, scratch)
        for (let i = 0; i < rows; i++)
          kernels.setScaled(corner + i * stride, 1, chunk.address + i * chunk.stride, cols)
      }
    })
    kernels.setScaled(this.getVector(rows), 1, this.getVector(length), (this.blockSize * stride) / 8)
    this.columns = Array.from(values, (value) => [value])
    this.firstCoupled = 0
  }

  /** Copies the basis out of the workspace. */
  toMatrix(): Matrix {
    const { size } = this.operator
    const result = new Matrix(this.length, size)
    for (let i = 0; i < this.length; i++)
      result.data.set(this.workspace.viewDoubles(this.getVector(i), size), i * size)
    return result
  }
}
