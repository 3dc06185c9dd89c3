/** A byte offset into the workspace. */
export type Address = number

/** Bit flags of a panel format. They must match `kernels/pack.ts`. */
export const PanelFormat = { fromBytes: 1, fromFloats: 2, toIntegers: 4, linesAreColumns: 8 } as const

/** The exports of the WebAssembly module. Each is documented at its definition in `kernels/`. */
// prettier-ignore
export interface Kernels {
  allowSleep(): void
  finishJob(): void
  stopWorkers(): void

  dot(x: Address, y: Address, length: number): number
  addScaled(y: Address, factor: number, x: Address, length: number): void
  setScaled(y: Address, factor: number, x: Address, length: number): void
  clear(x: Address, length: number): void

  pack(panels: Address, format: number, block: Address, stride: number, lines: number, depth: number, shift: Address, scale: Address, sums: Address): void
  startProduct(c: Address, stride: number, a: Address, aLines: number, b: Address, bLines: number, format: number, depth: number): void
  multiplyRowMajor(c: Address, cStride: number, a: Address, aStride: number, b: Address, bStride: number, rows: number, cols: number, depth: number, scratch: Address): void

  startCentering(a: Address, stride: number, rows: number, length: number, shift: Address, scale: Address, sums: Address, squares: Address): void
  multiplyNormal(a: Address, stride: number, rows: number, length: number, x: Address, y: Address, count: number, isReversed: boolean): void
  multiplyNormalBytes(a: Address, rows: number, length: number, x: Address, offset: number, y: Address, work: Address): void
  multiplyNormalSparse(parts: number, values: Address, keys: Address, starts: Address, panelCount: number, cols: number, x: Address, y: Address, products: Address): void

  runSymmetricPass(a: Address, stride: number, size: number, first: number, updates: Address, x: Address, y: Address, count: number): void
  tridiagonalize(a: Address, stride: number, size: number, diagonal: Address, offDiagonal: Address, work: Address): void
  solveTridiagonal(diagonal: Address, offDiagonal: Address, size: number, result: Address, stride: number, matrices: Address, scratch: Address): void
  solveBidiagonal(diagonal: Address, offDiagonal: Address, size: number, left: Address, right: Address, stride: number, matrices: Address, scratch: Address): void
  bidiagonalize(a: Address, stride: number, rows: number, cols: number, left: Address, leftStride: number, diagonal: Address, offDiagonal: Address, work: Address): void

  rotateStrips(strips: Address, count: number, length: number, lastSweep: Address): void
  undoReflections(vectors: Address, vectorStride: number, count: number, reflectors: Address, stride: number, reflectorCount: number, size: number, offset: number, factors: Address): void
  factorQr(a: Address, stride: number, length: number, cols: number, r: Address, rStride: number, factors: Address): void

  projectBytes(out: Address, weights: Address, rows: number, probes: Address, count: number, length: number): void
  combineWeights(out: Address, weights: Address, rows: number, coefficients: Address, count: number, length: number): void
  sumByteSquares(out: Address, x: Address, y: Address, length: number): void
  computeDistances(out: Address, points: Address, count: number, length: number, probe: Address): void
}
