/**
 * Converts an embedding network in Espressif's ESP-DL format to float32 ONNX. The format is a FlatBuffer that mirrors
 * ONNX's messages, on NHWC tensors. Slots are field positions in its schema, `espdl.fbs`.
 */
import { FlatBufferTable } from './flatbuffer-table.ts'
import { type FeatureMap, OnnxGraphBuilder, PLANAR_INPUT } from './onnx-graph.ts'

const HEADER_BYTES = 16
const INPUT_SIDE = 112
/** Weights are stored in blocks of this many output channels. */
const OUTPUT_BLOCK_SIZE = 16
const ARRAY_BY_DATA_TYPE: Record<number, new (bytes: ArrayBuffer) => ArrayLike<number>> = {
  3: Int8Array,
  5: Int16Array,
  6: Int32Array,
}

interface Tensor {
  readonly shape: number[]
  readonly values: Float32Array
}

function dequantizeTensor(tensor: FlatBufferTable): Tensor {
  const shape = tensor.readLongs(0)
  const integers = new ARRAY_BY_DATA_TYPE[tensor.readInt(1)](tensor.readBytes(8, 16))
  const scale = 2 ** tensor.readLongs(13)[0]
  const valueCount = shape.reduce((product, length) => product * length)
  if (valueCount > integers.length)
    throw new RangeError(`a tensor of shape ${shape.join('×')} has only ${integers.length} values`)
  const values = new Float32Array(valueCount)
  return { shape, values: values.map((_, i) => scale * integers[i]) }
}

/** `weights` has the shape (height, width, inputs, outputs), but a depthwise layer lists its channels as inputs. */
function addConvolution(
  graph: OnnxGraphBuilder,
  map: FeatureMap,
  node: FlatBufferTable,
  [weights, biases]: Tensor[],
): FeatureMap {
  const attributes = new Map(node.readTables(5).map((attribute) => [attribute.readString(0), attribute]))
  const [size, , inputCount, outputCount] = weights.shape
  const depthwise = (attributes.get('group')?.readInt(5) ?? 1) > 1
  const storedInputCount = depthwise ? 1 : inputCount
  const [padding = 0] = attributes.get('pads')?.readLongs(11) ?? []
  return graph.convolve(map, {
    channels: depthwise ? inputCount : outputCount,
    size,
    depthwise,
    stride: attributes.get('strides')?.readLongs(11)[0],
    padding: [padding, padding],
    weight(output, input, y, x) {
      const block = Math.floor(output / OUTPUT_BLOCK_SIZE)
      const row = ((block * size + y) * size + x) * storedInputCount + input
      return weights.values[row * OUTPUT_BLOCK_SIZE + (output % OUTPUT_BLOCK_SIZE)]
    },
    bias: (output) => biases.values[output],
  })
}

/** The result takes a 1×3×112×112 tensor, and outputs `vector`. */
export function convertEspdl(file: Uint8Array): Uint8Array {
  const source = FlatBufferTable.readRoot(file.subarray(HEADER_BYTES)).readTable(7)!
  const constants = new Map(source.readTables(2).map((tensor) => [tensor.readString(6), tensor]))
  const graph = new OnnxGraphBuilder([1, 3, INPUT_SIDE, INPUT_SIDE])
  const maps = new Map([[source.readTables(4)[0].readString(0), PLANAR_INPUT]])

  function convertNode(node: FlatBufferTable): FeatureMap {
    const names = node.readStrings(0)
    const [map, ...others] = names.flatMap((name) => maps.get(name) ?? [])
    const tensors = names.flatMap((name) => constants.get(name) ?? []).map(dequantizeTensor)
    const otherNames = others.map(({ name }) => name)
    const operator = node.readString(3)
    switch (operator) {
      case 'Conv':
      case 'Gemm':
        return addConvolution(graph, map, node, tensors)
      case 'PRelu':
        return graph.applyPrelu(map, tensors[0].values)
      case 'Add':
        return graph.apply('Add', map, otherNames)
      case 'Concat': {
        const channels = others.reduce((sum, other) => sum + other.channels, map.channels)
        return { ...graph.apply('Concat', map, otherNames, { axis: 1 }), channels, storedChannels: channels }
      }
      // The one transposition is from NHWC to NCHW, which the converted graph already uses.
      case 'Transpose':
        return map
      case 'Flatten': {
        const gemm = nodes.find((other) => other.readStrings(0)[0] === node.readStrings(1)[0])!
        const channels = constants.get(gemm.readStrings(0)[1])!.readLongs(0)[2]
        const name = graph.addNode('Reshape', [map.name, graph.addInts(1, channels, 1, 1)])
        return { name, channels, storedChannels: channels }
      }
      default:
        throw new TypeError(`The ESP-DL operator ${operator} is not supported.`)
    }
  }

  const nodes = source.readTables(0)
  for (const node of nodes) maps.set(node.readStrings(1)[0], convertNode(node))
  const { name, channels } = maps.get(source.readTables(5)[0].readString(0))!
  graph.addOutput('vector', graph.addNode('Flatten', [name]), [1, channels])
  return graph.encode()
}
