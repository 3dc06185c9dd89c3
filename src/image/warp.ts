/**
 * Similarity warps in WebAssembly SIMD. Time and memory depend on the warped region, not on the whole image.
 */
import { wasmHex } from './kernels.generated.ts'
import type { Picture, Size } from './picture.ts'

/**
 * Maps the output point (u, v) to the source point (x + a·u − b·v, y + b·u + a·v). Integers are pixel
 * corners.
 */
export interface Similarity {
  readonly a: number
  readonly b: number
  readonly x: number
  readonly y: number
}

/** A network's input format: its size, the values of black and white, and the padding outside the image. */
export interface TensorFormat extends Size {
  readonly range: readonly [number, number]
  readonly outside: 'black' | 'edge'
}

interface SourceWindow extends Size {
  readonly left: number
  readonly top: number
}

type Kernel = (...parameters: (number | boolean)[]) => void
type Kernels = { memory: WebAssembly.Memory } & Record<
  'addRow' | 'averageRow' | 'sampleBilinear' | 'convertToBytes',
  Kernel
>

let instance: Kernels | undefined
const getKernels = (): Kernels =>
  (instance ??= new WebAssembly.Instance(new WebAssembly.Module(Uint8Array.fromHex(wasmHex)))
    .exports as unknown as Kernels)

/** The bytes to reserve for a buffer, because the kernels access memory past its end. */
const padBufferSize = (bytes: number): number => (bytes + 79) & ~15

export const transformPoint = (
  { a, b, x, y }: Similarity,
  u: number,
  v: number,
): { x: number; y: number } => ({
  x: x + a * u - b * v,
  y: y + b * u + a * v,
})

/** Copies `window` to `address` one row at a time, averaging blocks of `factor` × `factor` pixels. */
function copyWindow(image: Picture, window: SourceWindow, factor: number, address: number): Size {
  const { memory, addRow, averageRow } = getKernels()
  const { channels, data } = image
  const [width, height] = [Math.ceil(window.width / factor), Math.ceil(window.height / factor)]
  const rowLength = window.width * channels
  const rowAddress = address + padBufferSize(width * (height + 1) * channels)
  const sumsAddress = rowAddress + padBufferSize(rowLength)
  const end = sumsAddress + padBufferSize(4 * rowLength)
  if (end > memory.buffer.byteLength) memory.grow(Math.ceil((end - memory.buffer.byteLength) / 65_536))
  const bytes = new Uint8Array(memory.buffer).fill(0, sumsAddress, end)
  for (let y = 0; y < height; y++) {
    const rows = Math.min(factor, window.height - y * factor)
    const target = address + y * width * channels
    for (let i = 0; i < rows; i++) {
      const start = ((window.top + y * factor + i) * image.width + window.left) * channels
      bytes.set(data.subarray(start, start + rowLength), factor === 1 ? target : rowAddress)
      if (factor > 1) addRow(sumsAddress, rowAddress, rowLength)
    }
    if (factor > 1) averageRow(target, sumsAddress, window.width, channels, factor, rows)
  }
  return { width, height }
}

/**
 * The part of `image` that `transform` samples. It is never empty, so there is always an edge pixel to
 * replicate.
 */
function computeSourceWindow(
  image: Size,
  transform: Similarity,
  { width, height }: Size,
  margin: number,
): SourceWindow {
  const corners = [0, width].flatMap((u) => [0, height].map((v) => transformPoint(transform, u, v)))
  const clipSpan = (values: number[], length: number): [number, number] => {
    const first = Math.max(0, Math.min(length - 1, Math.floor(Math.min(...values)) - margin))
    return [first, Math.max(1, Math.min(length, Math.ceil(Math.max(...values)) + margin) - first)]
  }
  const [left, windowWidth] = clipSpan(
    corners.map(({ x }) => x),
    image.width,
  )
  const [top, windowHeight] = clipSpan(
    corners.map(({ y }) => y),
    image.height,
  )
  return { left, top, width: windowWidth, height: windowHeight }
}

/**
 * Writes the warped image to address 0 as RGB floats. Block averaging does the integer part of any
 * downscaling. For the remaining factor, which is below 2, `antialias` averages four samples per pixel.
 */
function renderWarp(image: Picture, transform: Similarity, format: TensorFormat, antialias: boolean): void {
  const step = Math.hypot(transform.a, transform.b)
  const factor = Math.max(1, Math.floor(step + 1e-6))
  const window = computeSourceWindow(image, transform, format, 2 * factor)
  const source = padBufferSize(12 * format.width * format.height)
  const { width, height } = copyWindow(image, window, factor, source)
  // The offset widens the bilinear kernel to the variance of one output pixel.
  const sampleOffset = antialias && step > 1.1 * factor ? Math.sqrt((1 - (factor / step) ** 2) / 12) : 0
  const shifts = sampleOffset ? [0.5 - sampleOffset, 0.5 + sampleOffset] : [0.5]
  const [black, white] = format.range
  const gain = (white - black) / 255 / shifts.length ** 2
  const points = shifts.flatMap((u) => shifts.map((v) => transformPoint(transform, u, v)))
  for (const [pass, { x, y }] of points.entries()) {
    // prettier-ignore
    getKernels().sampleBilinear(
      0, format.width, format.height, source, width, height, image.channels,
      (x - window.left) / factor - 0.5, (y - window.top) / factor - 0.5, transform.a / factor, transform.b / factor,
      gain, black, pass === 0, format.outside === 'black',
    )
  }
}

/** Warps `image` with antialiasing and replicated edges. The channel count is preserved. */
export function warp(image: Picture, transform: Similarity, { width, height }: Size): Picture {
  const { memory, convertToBytes } = getKernels()
  const { channels } = image
  renderWarp(image, transform, { width, height, range: [0, 255], outside: 'edge' }, true)
  // The bytes overwrite floats that have already been read.
  convertToBytes(0, 0, width * height, channels)
  return {
    width,
    height,
    channels,
    data: new Uint8Array(memory.buffer, 0, width * height * channels).slice(),
  }
}

/** Warps `image` to a network input of interleaved RGB floats. Grayscale is expanded to three channels. */
export function warpToTensor(image: Picture, transform: Similarity, format: TensorFormat): Float32Array {
  renderWarp(image, transform, format, false)
  return new Float32Array(getKernels().memory.buffer, 0, 3 * format.width * format.height).slice()
}

/** Downsamples `image` by an integer `factor`, averaging blocks. */
export function downsample(image: Picture, factor: number): Picture {
  if (factor === 1) return image
  const { channels } = image
  const { width, height } = copyWindow(image, { ...image, left: 0, top: 0 }, factor, 0)
  const data = new Uint8Array(getKernels().memory.buffer, 0, width * height * channels).slice()
  return { width, height, channels, data }
}
