/** Converts dlib's face ResNet from the quantized TensorFlow.js weights that face-api ships. */
import { type FeatureMap, OnnxGraphBuilder } from '../../src/face/conversion/onnx-graph.ts'

export interface WeightEntry {
  readonly name: string
  readonly shape: number[]
  /** Present when the values are stored as bytes. */
  readonly quantization?: { readonly scale: number; readonly min: number }
}

interface Weight extends WeightEntry {
  readonly bytes: Uint8Array
  readonly values: Float32Array
}

type Weights = Map<string, Weight>

const MEAN_RGB = [122.782, 117.001, 104.298]

/** The residual blocks in order. Those with `down` in their name halve the feature map. */
const RESIDUAL_BLOCKS = [
  ['conv32_1', 'conv32_2', 'conv32_3'],
  ['conv64_down', 'conv64_1', 'conv64_2', 'conv64_3'],
  ['conv128_down', 'conv128_1', 'conv128_2'],
  ['conv256_down', 'conv256_1', 'conv256_2'],
  ['conv256_down_out'],
].flat()

function readWeights(entries: WeightEntry[], file: Uint8Array): Weights {
  const weights: Weights = new Map()
  let offset = 0
  for (const { name, shape, quantization } of entries) {
    const byteLength = shape.reduce((a, b) => a * b) * (quantization ? 1 : 4)
    const bytes = new Uint8Array(file.subarray(offset, (offset += byteLength)))
    const values = quantization
      ? new Float32Array(bytes).map((byte) => byte * quantization.scale + quantization.min)
      : new Float32Array(bytes.buffer)
    weights.set(name, { name, shape, quantization, bytes, values })
  }
  return weights
}

/** Adds `filters` · `scales` as the bytes that were published, reordered from (y, x, input, output) to (output, input, y, x). */
function addQuantizedFilters(graph: OnnxGraphBuilder, filters: Weight, scales: Float32Array): string {
  const [size, , depth, channels] = filters.shape
  const [area, { scale, min }] = [size * size, filters.quantization!]
  const bytes = filters.bytes.map((_, index) => {
    const [position, input, output] = [
      index % area,
      Math.floor(index / area) % depth,
      Math.floor(index / area / depth),
    ]
    return filters.bytes[(position * depth + input) * channels + output]
  })
  const multiplyScales = (factor: number): Float32Array => scales.map((value) => factor * value)
  return graph.addQuantized(bytes, [channels, depth, size, size], multiplyScales(scale), multiplyScales(min))
}

export function convertDlib(entries: WeightEntry[], file: Uint8Array): Uint8Array {
  const weights = readWeights(entries, file)
  const graph = new OnnxGraphBuilder([1, 150, 150, 3])
  const relu = (map: FeatureMap): FeatureMap => graph.apply('Relu', map)

  /** A convolution with its batch normalization folded in. Strided convolutions are not padded. */
  function convolve(map: FeatureMap, name: string, stride: number): FeatureMap {
    const [filters, biases, scales, shifts] = [
      'conv/filters',
      'conv/bias',
      'scale/weights',
      'scale/biases',
    ].map((part) => weights.get(`${name}/${part}`)!)
    const [size, , depth, channels] = filters.shape
    return graph.convolve(map, {
      channels,
      size,
      stride,
      padding: stride === 1 ? [1, 1] : [0, 0],
      // The first layer's values are changed below, so they no longer match its bytes.
      weight:
        filters.quantization && name !== 'conv32_down'
          ? addQuantizedFilters(graph, filters, scales.values)
          : (o, i, y, x) => filters.values[((y * size + x) * depth + i) * channels + o] * scales.values[o],
      bias: (o) => biases.values[o] * scales.values[o] + shifts.values[o],
    })
  }

  // The first convolution is not padded, so (pixel − mean) / 255 folds into it exactly.
  const filters = weights.get('conv32_down/conv/filters')!.values
  const biases = weights.get('conv32_down/conv/bias')!.values
  for (let i = 0; i < filters.length; i++) {
    filters[i] /= 255
    biases[i % biases.length] -= filters[i] * MEAN_RGB[Math.floor(i / biases.length) % 3]
  }

  let map = graph.pool('MaxPool', relu(convolve(graph.transposeInput(), 'conv32_down', 2)), 3, 2)
  let side = 35
  for (const block of RESIDUAL_BLOCKS) {
    const isDownsampling = block.includes('down')
    let branch = convolve(relu(convolve(map, `${block}/conv1`, isDownsampling ? 2 : 1)), `${block}/conv2`, 1)
    if (isDownsampling) {
      map = graph.padChannels(graph.pool('AveragePool', map, 2, 2), branch.channels)
      // For an even side, the unpadded convolution's output is one pixel smaller than the pooling output.
      if (side % 2 === 0) branch = graph.apply('Pad', branch, [graph.addInts(0, 0, 0, 0, 0, 0, 1, 1)])
      side = Math.floor(side / 2)
    }
    map = relu(graph.apply('Add', branch, [map.name]))
  }

  const { shape, values } = weights.get('fc')!
  const pooled = graph.addNode('Flatten', [graph.addNode('GlobalAveragePool', [map.name])])
  graph.addOutput('vector', graph.addNode('MatMul', [pooled, graph.addFloats(values, shape)]), [1, shape[1]])
  return graph.encode()
}
