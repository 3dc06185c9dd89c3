/**
 * Converts MediaPipe's TensorFlow Lite networks. Supports only the operators and options that the pinned
 * files use.
 */
import { type FeatureMap, OnnxGraphBuilder } from '../../src/face/conversion/onnx-graph.ts'
import { readTflite, type TfliteOperator, type TfliteTensor } from './tflite.ts'

const OPERATOR_CODES = {
  add: 0,
  concatenate: 2,
  convolve: 3,
  convolveDepthwise: 4,
  dequantize: 6,
  maxPool: 17,
  relu: 19,
  reshape: 22,
  resizeBilinear: 23,
  pad: 34,
  prelu: 54,
}

/** TensorFlow's SAME padding: the minimum that yields the `output` size, with the odd pixel at the end. */
function computePadding(input: number, output: number, size: number, stride: number): [number, number] {
  const total = Math.max(0, (output - 1) * stride + size - input)
  return [Math.floor(total / 2), Math.ceil(total / 2)]
}

/**
 * `outputNames` are in the order of the file's outputs. With `dynamicSize`, the input height and width may be
 * any multiple of the strides, and the output row count varies accordingly.
 */
export function convertMediaPipe(
  file: Uint8Array,
  outputNames: string[],
  { dynamicSize = false } = {},
): Uint8Array {
  const model = readTflite(file)
  const graph = new OnnxGraphBuilder(dynamicSize ? [1, 'height', 'width', 3] : model.input.shape)
  const maps = new Map<TfliteTensor, FeatureMap>([[model.input, graph.transposeInput()]])
  /** Tensors that are no longer feature maps, in their original element order. */
  const flatTensors = new Map<TfliteTensor, string>()
  const constants = new Map<TfliteTensor, Float32Array>()

  function convolve(map: FeatureMap, { code, inputs, output, options }: TfliteOperator): FeatureMap {
    const [weights, biases] = [constants.get(inputs[1])!, constants.get(inputs[2])!]
    const [, size, , depth] = inputs[1].shape
    const stride = options!.readInt(1)
    const depthwise = code === OPERATOR_CODES.convolveDepthwise
    return graph.convolve(map, {
      channels: output.shape[3],
      size,
      stride,
      padding: computePadding(inputs[0].shape[1], output.shape[1], size, stride),
      depthwise,
      weight: depthwise
        ? (o, _, y, x) => weights[(y * size + x) * depth + o]
        : (o, i, y, x) => weights[((o * size + y) * size + x) * depth + i],
      bias: (o) => biases[o],
    })
  }

  /** PReLU as a·x + (1 − a)·relu(x), because ONNX Runtime leaves its blocked layout for `PRelu`. */
  function prelu(map: FeatureMap, slopes: Float32Array): FeatureMap {
    const scale = (source: FeatureMap, weight: (channel: number) => number): FeatureMap =>
      graph.convolve(source, { channels: map.channels, size: 1, depthwise: true, weight })
    const positive = scale(graph.apply('Relu', map), (channel) => 1 - slopes[channel])
    return graph.apply('Add', positive, [scale(map, (channel) => slopes[channel]).name])
  }

  function convertOperator(operator: TfliteOperator): FeatureMap {
    const { code, inputs, output, options } = operator
    const map = maps.get(inputs[0])!
    switch (code) {
      case OPERATOR_CODES.convolve:
      case OPERATOR_CODES.convolveDepthwise:
        return convolve(map, operator)
      case OPERATOR_CODES.add:
        return graph.apply('Add', map, [maps.get(inputs[1])!.name])
      case OPERATOR_CODES.relu:
        return graph.apply('Relu', map)
      case OPERATOR_CODES.prelu:
        return prelu(map, constants.get(inputs[1])!)
      case OPERATOR_CODES.maxPool:
        return graph.pool('MaxPool', map, options!.readInt(3), options!.readInt(1))
      case OPERATOR_CODES.pad:
        return graph.padChannels(map, output.shape[3])
      case OPERATOR_CODES.resizeBilinear: {
        const factor = output.shape[1] / inputs[0].shape[1]
        const scales = graph.addFloats(Float32Array.of(1, 1, factor, factor))
        return graph.apply('Resize', map, ['', scales], { mode: 'linear' })
      }
      default:
        throw new Error(`TensorFlow Lite operator ${code} has no conversion.`)
    }
  }

  const getFlatTensor = (tensor: TfliteTensor, shape = tensor.shape): string =>
    flatTensors.get(tensor) ?? graph.reshape(maps.get(tensor)!, shape)

  for (const operator of model.operators) {
    const { code, inputs, output, options } = operator
    if (code === OPERATOR_CODES.dequantize) {
      constants.set(output, Float32Array.from(new Float16Array(inputs[0].bytes)))
    } else if (code === OPERATOR_CODES.reshape) {
      flatTensors.set(output, getFlatTensor(inputs[0], dynamicSize ? output.shape.with(1, -1) : output.shape))
    } else if (code === OPERATOR_CODES.concatenate) {
      const parts = inputs.map((input) => getFlatTensor(input))
      flatTensors.set(output, graph.addNode('Concat', parts, { axis: options!.readInt(0) }))
    } else {
      maps.set(output, convertOperator(operator))
    }
  }
  model.outputs.forEach((output, i) =>
    graph.addOutput(
      outputNames[i],
      getFlatTensor(output),
      dynamicSize ? [1, 'rows', output.shape[2]] : output.shape,
    ),
  )
  return graph.encode()
}
