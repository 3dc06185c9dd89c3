// The eigenpairs of D + ρzzᵀ, for a diagonal D of distinct ascending poles, ρ > 0 and a z with no zeros. The
// eigenvalues are the roots of the secular equation 1/ρ + Σ zᵢ²/(dᵢ − λ) = 0. For an SVD, the poles and roots
// are singular values: D and λ hold their squares, and the first pole is 0.
import { Kernel } from './tasks'
import { finishJob, startJob } from './threads'
import { dot, getAt, mulAdd, setAt, setScaled, sumLanes } from './vector'

/** The rows of a problem. The caller fills `Parameters` to `Columns`. */
export const enum Secular {
  /** ρ, and then 1 for an SVD or else 0. */
  Parameters,
  Poles,
  Weights,
  /** The column that each pole has in the eigenvectors, as 32-bit integers. */
  Columns,
  /** λ is its nearest pole (squared, for an SVD) plus an offset, so that its distance from every pole is accurate. */
  Origins,
  Offsets,
  PolesByColumn,
  WeightsByColumn,
  RowCount,
}

const ROOTS_PER_TASK = 32
const MAX_ITERATIONS = 300
/** From this iteration on, every second step is a bisection. Roots usually take four. */
const FIRST_BISECTION = 12

/** The results of `sumTerms`. */
let termSum = 0.0
let termDerivative = 0.0

/**
 * Solves a problem of `size` poles, whose rows are `stride` apart. Row j of `vectors` belongs to root j.
 * For an SVD these are the right vectors, and the left ones follow from row `size` on.
 */
export function solveSecular(problem: usize, stride: usize, size: i32, vectors: usize): void {
  const tasks = (size + ROOTS_PER_TASK - 1) / ROOTS_PER_TASK
  startJob(Kernel.SecularRoot, tasks, problem, stride, size, 0)
  finishJob()
  startJob(Kernel.SecularWeight, tasks, problem, stride, size, 0)
  finishJob()
  startJob(Kernel.SecularVector, tasks, problem, stride, size, vectors)
  finishJob()
}

/** pole − origin, or pole² − origin² without cancellation if `isSvd` is 1. */
function subtractPoles(pole: v128, origin: f64, isSvd: f64): v128 {
  const factor = mulAdd(f64x2.splat(isSvd ? origin : 1), pole, f64x2.splat(isSvd))
  return f64x2.mul(f64x2.sub(pole, f64x2.splat(origin)), factor)
}

function subtractPole(pole: f64, origin: f64, isSvd: f64): f64 {
  return (pole - origin) * (isSvd ? pole + origin : 1)
}

/** Returns root j: an eigenvalue or a singular value. */
export function getRoot(problem: usize, stride: usize, j: i32): f64 {
  const origin = getAt(problem + Secular.Origins * stride, j)
  const offset = getAt(problem + Secular.Offsets * stride, j)
  return getAt(problem, 1) ? sqrt(origin * origin + offset) : origin + offset
}

/** Sums zᵢ²/(dᵢ − λ) and its derivative over `count` poles, at λ = origin + offset. */
// prettier-ignore
function sumTerms(poles: usize, weights: usize, count: i32, origin: f64, offset: f64, isSvd: f64): void {
  const offsets = f64x2.splat(offset)
  let sum = f64x2.splat(0), derivative = sum
  for (; count > 0; count -= 2, poles += 16, weights += 16) {
    const pole = count > 1 ? v128.load(poles) : v128.load64_splat(poles)
    const weight = count > 1 ? v128.load(weights) : v128.load64_zero(weights)
    const ratio = f64x2.div(weight, f64x2.sub(inline.always(subtractPoles(pole, origin, isSvd)), offsets))
    sum = mulAdd(sum, ratio, weight)
    derivative = mulAdd(derivative, ratio, ratio)
  }
  termSum = sumLanes(sum)
  termDerivative = sumLanes(derivative)
}

export function secularRootTask(task: i32, problem: usize, stride: usize, size: i32): void {
  for (let j = task * ROOTS_PER_TASK; j < min(size, (task + 1) * ROOTS_PER_TASK); j++)
    findRoot(problem, stride, size, j)
}

/**
 * Finds root j, which lies above pole j. Each step solves a model with only the two nearest poles (Li's "middle
 * way"), and bisects if the model's root is outside the bracket.
 */
function findRoot(problem: usize, stride: usize, size: i32, j: i32): void {
  const rho = getAt(problem, 0)
  const isSvd = getAt(problem, 1)
  const poles = problem + Secular.Poles * stride
  const weights = problem + Secular.Weights * stride
  const isLast = j === size - 1
  const split = isLast ? j : j + 1
  let origin = getAt(poles, j)
  let low = 0.0
  let high = isLast ? rho * dot(weights, weights, size) : subtractPole(getAt(poles, split), origin, isSvd)
  let offset = isLast ? high : high / 2
  // With one pole, the upper bound is the root.
  const iterationLimit = size > 1 ? MAX_ITERATIONS : 0
  for (let iteration = 0; iteration < iterationLimit; iteration++) {
    sumTerms(poles, weights, split, origin, offset, isSvd)
    const leftSum = termSum
    const leftDerivative = termDerivative
    sumTerms(poles + 8 * split, weights + 8 * split, size - split, origin, offset, isSvd)
    const value = 1 / rho + leftSum + termSum
    if (iteration === 0 && !isLast && value < 0) {
      origin = getAt(poles, split)
      offset = -offset
      high = 0
    }
    if (abs(value) <= 2 * f64.EPSILON * (1 / rho + abs(leftSum) + abs(termSum))) break
    if (value < 0) low = offset
    else high = offset

    const p = subtractPole(getAt(poles, split - 1), origin, isSvd)
    const q = subtractPole(getAt(poles, split), origin, isSvd)
    const isFirst = iteration === 0
    const pWeight = isFirst ? square(getAt(weights, split - 1)) : square(p - offset) * leftDerivative
    const qWeight = isFirst ? square(getAt(weights, split)) : square(q - offset) * termDerivative
    // The model c + pWeight/(p − x) + qWeight/(q − x) = 0 is cx² − ax + b = 0, because p or q is 0.
    const c = value - pWeight / (p - offset) - qWeight / (q - offset)
    const a = c * (p + q) + pWeight + qWeight
    const b = pWeight * q + qWeight * p
    const root = sqrt(abs(a * a - 4 * b * c)) * (isLast ? 1 : -1)
    let next = a * root >= 0 ? (a + root) / (2 * c) : (2 * b) / (a - root)
    if (!isFirst && abs(next - offset) <= f64.EPSILON * abs(offset)) break
    if (!(next > low && next < high) || (iteration >= FIRST_BISECTION && iteration & 1))
      next = (low + high) / 2
    if (next === low || next === high) break
    offset = next
  }
  setAt(problem + Secular.Origins * stride, j, origin)
  setAt(problem + Secular.Offsets * stride, j, offset)
}

function square(x: f64): f64 {
  return x * x
}

/** The product of (λⱼ − pole)/(dⱼ − pole) for j from `from` up to `to`. */
// prettier-ignore
function multiplyRatios(problem: usize, stride: usize, from: i32, to: i32, pole: f64): f64 {
  const poles = problem + Secular.Poles * stride, origins = problem + Secular.Origins * stride, offsets = problem + Secular.Offsets * stride
  const isSvd = getAt(problem, 1)
  let product = f64x2.splat(1)
  for (let j = from; j < to; j += 2) {
    const distance = f64x2.add(inline.always(subtractPoles(v128.load(origins + 8 * j), pole, isSvd)), v128.load(offsets + 8 * j))
    const ratio = f64x2.div(distance, inline.always(subtractPoles(v128.load(poles + 8 * j), pole, isSvd)))
    product = f64x2.mul(product, j + 1 < to ? ratio : f64x2.replace_lane(ratio, 1, 1))
  }
  return f64x2.extract_lane(product, 0) * f64x2.extract_lane(product, 1)
}

/** Computes the z for which the computed roots are exact. Its eigenvectors are orthogonal (Gu and Eisenstat). */
export function secularWeightTask(task: i32, problem: usize, stride: usize, size: i32): void {
  for (let i = task * ROOTS_PER_TASK; i < min(size, (task + 1) * ROOTS_PER_TASK); i++) {
    const pole = getAt(problem + Secular.Poles * stride, i)
    const distance =
      subtractPole(getAt(problem + Secular.Origins * stride, i), pole, getAt(problem, 1)) +
      getAt(problem + Secular.Offsets * stride, i)
    const product =
      multiplyRatios(problem, stride, 0, i, pole) * multiplyRatios(problem, stride, i + 1, size, pole)
    const weight = copysign(sqrt(abs(distance * product)), getAt(problem + Secular.Weights * stride, i))
    const column = load<i32>(problem + Secular.Columns * stride + 4 * i)
    setAt(problem + Secular.PolesByColumn * stride, column, pole)
    setAt(problem + Secular.WeightsByColumn * stride, column, weight)
  }
}

export function secularVectorTask(task: i32, problem: usize, stride: usize, size: i32, vectors: usize): void {
  const poles = problem + Secular.PolesByColumn * stride
  const weights = problem + Secular.WeightsByColumn * stride
  const isSvd = getAt(problem, 1)
  for (let j = task * ROOTS_PER_TASK; j < min(size, (task + 1) * ROOTS_PER_TASK); j++) {
    const vector = vectors + j * stride
    const origin = getAt(problem + Secular.Origins * stride, j)
    const offset = v128.load64_splat(problem + Secular.Offsets * stride + 8 * j)
    const left = vector + size * stride
    for (let i: usize = 0; i < <usize>(8 * size); i += 16) {
      const pole = v128.load(poles + i)
      const distance = f64x2.sub(inline.always(subtractPoles(pole, origin, isSvd)), offset)
      const entry = f64x2.div(v128.load(weights + i), distance)
      v128.store(vector + i, entry)
      if (isSvd) v128.store(left + i, f64x2.mul(entry, pole))
    }
    normalize(vector, size)
    if (!isSvd) continue
    setAt(left, load<i32>(problem + Secular.Columns * stride), -1)
    normalize(left, size)
  }
}

function normalize(vector: usize, length: i32): void {
  setScaled(vector, 1 / sqrt(dot(vector, vector, length)), vector, length)
}
