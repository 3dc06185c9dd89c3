// Y = AᵀAX for a sparse A and two vectors, which are interleaved. `sparse-operator.ts` describes the layout.
import { Kernel } from './tasks'
import { finishJob, startJob } from './threads'
import { clear, mulAdd, sumParts } from './vector'

/** The size of a segment. It must match `sparse-operator.ts`. */
const PANEL_ROWS = 1024
const SEGMENT_COLUMNS = 32_768

/** `y` must have space for `parts` partial sums of `cols` pairs, and `products` for `parts` panels of pairs. */
// prettier-ignore
export function multiplyNormalSparse(
  parts: i32, values: usize, keys: usize, starts: usize, panelCount: i32, cols: i32, x: usize, y: usize, products: usize,
): void {
  startJob(Kernel.SparseNormal, parts, parts, values, keys, starts, panelCount, cols, x, y, products)
  finishJob()
  sumParts(y, 16 * cols, parts, 2 * cols)
}

/** Returns the first panel of a part. The parts have about the same number of entries. */
function findFirstPanel(part: i32, parts: i32, starts: usize, panelCount: i32, segmentCount: i32): i32 {
  const firstEntry = <i32>((<i64>load<i32>(starts + 4 * panelCount * segmentCount) * part) / parts)
  let panel = 0
  while (load<i32>(starts + 4 * panel * segmentCount) < firstEntry) panel++
  return panel
}

// prettier-ignore
export function sparseNormalTask(
  part: i32, parts: i32, values: usize, keys: usize, starts: usize, panelCount: i32, cols: i32, x: usize, y: usize, products: usize,
): void {
  y += <usize>part * 16 * cols
  products += part * 16 * PANEL_ROWS
  clear(y, 2 * cols)
  const segmentCount = (cols + SEGMENT_COLUMNS - 1) / SEGMENT_COLUMNS
  const end = findFirstPanel(part + 1, parts, starts, panelCount, segmentCount)
  for (let panel = findFirstPanel(part, parts, starts, panelCount, segmentCount); panel < end; panel++) {
    clear(products, 2 * PANEL_ROWS)
    for (let transposed = 0; transposed < 2; transposed++) {
      for (let segment = 0; segment < segmentCount; segment++) {
        const start = starts + 4 * (panel * segmentCount + segment)
        const first = load<u32>(start), count = load<i32>(start, 4) - <i32>first
        const rowKeys = keys + 4 * first, columnKeys = rowKeys + 2, offset = 16 * SEGMENT_COLUMNS * segment
        if (transposed) multiplyEntries(values + 8 * first, count, products, rowKeys, y + offset, columnKeys)
        else multiplyEntries(values + 8 * first, count, x + offset, columnKeys, products, rowKeys)
      }
    }
  }
}

function addEntry(value: v128, x: usize, xKey: usize, y: usize, yKey: usize): void {
  const sum = y + 8 * yKey
  v128.store(sum, mulAdd(v128.load(sum), value, v128.load(x + 8 * xKey)))
}

/** y[yKey] += value·x[xKey] for `count` entries. */
// prettier-ignore
export function multiplyEntries(values: usize, count: i32, x: usize, xKeys: usize, y: usize, yKeys: usize): void {
  for (; count >= 4; count -= 4, values += 32, xKeys += 16, yKeys += 16) {
    inline.always(addEntry(v128.load64_splat(values), x, load<u16>(xKeys), y, load<u16>(yKeys)))
    inline.always(addEntry(v128.load64_splat(values, 8), x, load<u16>(xKeys, 4), y, load<u16>(yKeys, 4)))
    inline.always(addEntry(v128.load64_splat(values, 16), x, load<u16>(xKeys, 8), y, load<u16>(yKeys, 8)))
    inline.always(addEntry(v128.load64_splat(values, 24), x, load<u16>(xKeys, 12), y, load<u16>(yKeys, 12)))
  }
  for (; count > 0; count--, values += 8, xKeys += 4, yKeys += 4)
    addEntry(v128.load64_splat(values), x, load<u16>(xKeys), y, load<u16>(yKeys))
}
