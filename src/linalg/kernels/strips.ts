// A strip is eight interleaved vectors, 64 bytes per index. A Givens rotation acts on all eight at once, and
// strips are independent tasks.
import { Kernel } from './tasks'
import { finishJob, startJob } from './threads'
import { dot, getAt, mulAdd } from './vector'

/** Undoes logged rotations, last first. `rotation-log.ts` gives the layout of a sweep. */
export function rotateStrips(strips: usize, count: i32, length: i32, lastSweep: usize): void {
  startJob(Kernel.Rotate, count, strips, length, lastSweep, 0)
  finishJob()
}

export function rotateTask(task: i32, strips: usize, length: i32, sweep: usize): void {
  const strip = strips + <usize>task * 64 * length
  // The vectors begin as unit vectors, and a sweep that meets only zeros changes nothing.
  let first = 0
  let last = length - 1
  while (first < last && isZero(strip + 64 * first)) first++
  while (first < last && isZero(strip + 64 * last)) last--
  for (; sweep; sweep = <usize>getAt(sweep, 0)) {
    const low = <i32>getAt(sweep, 1)
    const high = min(<i32>getAt(sweep, 2), last + 1)
    if (high < first || low > last) continue
    undoSweep(strip + 64 * low, sweep + 32, high - low)
    first = min(first, low)
    last = max(last, high)
  }
}

function isZero(entry: usize): bool {
  return dot(entry, entry, 8) === 0
}

/** Rotates one entry with the one below, which is then final, and returns the upper one. */
function rotateEntry(entry: usize, below: v128, c: v128, s: v128): v128 {
  const above = v128.load(entry)
  v128.store(entry, mulAdd(f64x2.mul(s, above), c, below), 64)
  return f64x2.sub(f64x2.mul(c, above), f64x2.mul(s, below))
}

// prettier-ignore
export function undoSweep(top: usize, rotations: usize, count: i32): void {
  let z = top + 64 * count
  let z0 = v128.load(z), z1 = v128.load(z, 16), z2 = v128.load(z, 32), z3 = v128.load(z, 48)
  for (let rotation = rotations + 16 * count; z > top; ) {
    z -= 64
    rotation -= 16
    const c = v128.load64_splat(rotation), s = v128.load64_splat(rotation, 8)
    z0 = inline.always(rotateEntry(z, z0, c, s))
    z1 = inline.always(rotateEntry(z + 16, z1, c, s))
    z2 = inline.always(rotateEntry(z + 32, z2, c, s))
    z3 = inline.always(rotateEntry(z + 48, z3, c, s))
  }
  v128.store(z, z0)
  v128.store(z, z1, 16)
  v128.store(z, z2, 32)
  v128.store(z, z3, 48)
}
