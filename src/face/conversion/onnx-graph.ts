/** Builds ONNX graphs of common convolutional layers, in the form that ONNX Runtime runs fastest. */
import { create, type MessageInitShape, toBinary } from '@bufbuild/protobuf'
import {
  AttributeProto_AttributeType,
  type AttributeProtoSchema,
  ModelProtoSchema,
  type NodeProtoSchema,
  TensorProto_DataType,
  type TensorProtoSchema,
  type ValueInfoProtoSchema,
} from 'onnx-buf'

/**
 * ONNX Runtime keeps feature maps in its blocked SIMD layout only if their channel count fills whole vectors,
 * so each map is padded with zero channels to a multiple of the eight floats in an AVX vector.
 */
const CHANNEL_BLOCK_SIZE = 8
const padChannelCount = (channels: number): number =>
  Math.ceil(channels / CHANNEL_BLOCK_SIZE) * CHANNEL_BLOCK_SIZE

/** Bounds the memory that a false shape can allocate. */
const MAX_LAYER_WEIGHTS = 2 ** 22

/** An NCHW tensor in which the first `channels` of `storedChannels` hold values. */
export interface FeatureMap {
  readonly name: string
  readonly channels: number
  readonly storedChannels: number
}

/** The input of a graph whose shape is NCHW. */
export const PLANAR_INPUT: FeatureMap = { name: 'input', channels: 3, storedChannels: 3 }

export interface Convolution {
  readonly channels: number
  /** Side of the square kernel. */
  readonly size: number
  readonly stride?: number
  /** Zero padding before and after, on both axes. */
  readonly padding?: readonly [number, number]
  readonly depthwise?: boolean
  /** Each weight, or the name of a tensor in the order (output, input, y, x) whose channels need no padding. */
  readonly weight: string | ((output: number, input: number, y: number, x: number) => number)
  readonly bias?: (output: number) => number
}

type Attributes = Record<string, number | number[] | string>
type Shape = (number | string)[]

function createAttribute([name, value]: [string, Attributes[string]]): MessageInitShape<
  typeof AttributeProtoSchema
> {
  const { INT, INTS, STRING } = AttributeProto_AttributeType
  if (typeof value === 'string') return { name, type: STRING, s: new TextEncoder().encode(value) }
  return Array.isArray(value)
    ? { name, type: INTS, ints: value.map(BigInt) }
    : { name, type: INT, i: BigInt(value) }
}

function createValueInfo(name: string, shape: Shape): MessageInitShape<typeof ValueInfoProtoSchema> {
  const dim = shape.map((size) => ({
    value:
      typeof size === 'string'
        ? { case: 'dimParam' as const, value: size }
        : { case: 'dimValue' as const, value: BigInt(size) },
  }))
  const value = { elemType: TensorProto_DataType.FLOAT, shape: { dim } }
  return { name, type: { value: { case: 'tensorType', value } } }
}

export class OnnxGraphBuilder {
  private readonly nodes: MessageInitShape<typeof NodeProtoSchema>[] = []
  private readonly constants: MessageInitShape<typeof TensorProtoSchema>[] = []
  private readonly outputs: MessageInitShape<typeof ValueInfoProtoSchema>[] = []
  private readonly inputShape: Shape

  /** The graph's single input is named `input`. A string in a shape is a dynamic dimension. */
  constructor(inputShape: Shape) {
    this.inputShape = inputShape
  }

  addNode(opType: string, input: string[], attributes: Attributes = {}): string {
    const name = `${opType}${this.nodes.length}`
    this.nodes.push({
      opType,
      input,
      output: [name],
      attribute: Object.entries(attributes).map(createAttribute),
    })
    return name
  }

  private addConstant(
    values: Float32Array | BigInt64Array | Uint8Array,
    dataType: number,
    dims: number[],
  ): string {
    const name = `constant${this.constants.length}`
    const rawData = new Uint8Array(values.buffer as ArrayBuffer, values.byteOffset, values.byteLength)
    this.constants.push({ name, dims: dims.map(BigInt), dataType, rawData })
    return name
  }

  addFloats(values: Float32Array, dims: number[] = [values.length]): string {
    return this.addConstant(values, TensorProto_DataType.FLOAT, dims)
  }

  /**
   * The tensor `bytes` · `scales` + `offsets`, which have one value for each index of the first dimension. The runtime
   * computes it once on loading, and the file holds a quarter of its size.
   */
  addQuantized(bytes: Uint8Array, dims: number[], scales: Float32Array, offsets: Float32Array): string {
    const broadcastDims = dims.map((size, axis) => (axis === 0 ? size : 1))
    const floats = this.addNode('Cast', [this.addConstant(bytes, TensorProto_DataType.UINT8, dims)], {
      to: TensorProto_DataType.FLOAT,
    })
    const scaled = this.addNode('Mul', [floats, this.addFloats(scales, broadcastDims)])
    return this.addNode('Add', [scaled, this.addFloats(offsets, broadcastDims)])
  }

  addInts(...values: number[]): string {
    return this.addConstant(BigInt64Array.from(values, BigInt), TensorProto_DataType.INT64, [values.length])
  }

  /** Transposes the NHWC RGB input to NCHW. */
  transposeInput(): FeatureMap {
    return this.apply('Transpose', PLANAR_INPUT, [], { perm: [0, 3, 1, 2] })
  }

  /**
   * A parametric ReLU with one slope per channel, as slope·x + (1 − slope)·relu(x). Unlike `PRelu`, these operators
   * stay in the blocked layout.
   */
  applyPrelu(map: FeatureMap, slopes: Float32Array): FeatureMap {
    const scale = (input: FeatureMap, weight: (channel: number) => number): FeatureMap =>
      this.convolve(input, { channels: map.channels, size: 1, depthwise: true, weight })
    const positive = slopes.every((slope) => slope <= 1)
      ? this.apply(
          'Relu',
          scale(map, (channel) => 1 - slopes[channel]),
        )
      : scale(this.apply('Relu', map), (channel) => 1 - slopes[channel])
    return this.apply(
      'Add',
      scale(map, (channel) => slopes[channel]),
      [positive.name],
    )
  }

  /** Adds an operator that preserves the channel count. */
  apply(opType: string, map: FeatureMap, others: string[] = [], attributes: Attributes = {}): FeatureMap {
    return { ...map, name: this.addNode(opType, [map.name, ...others], attributes) }
  }

  convolve(map: FeatureMap, convolution: Convolution): FeatureMap {
    const { channels, size, weight, stride = 1, padding: [before, after] = [0, 0], depthwise } = convolution
    const storedChannels = padChannelCount(channels)
    const [inputs, storedInputs] = depthwise ? [1, 1] : [map.channels, map.storedChannels]
    const weightCount = storedChannels * storedInputs * size * size
    if (!(Math.min(channels, inputs, size) >= 1 && weightCount <= MAX_LAYER_WEIGHTS))
      throw new RangeError(`a convolution of shape ${channels}×${inputs}×${size}×${size} is not supported`)
    const weights = new Float32Array(weightCount)
    const biases = new Float32Array(storedChannels)
    for (let output = 0; output < channels; output++) {
      biases[output] = convolution.bias?.(output) ?? 0
      if (typeof weight === 'string') continue
      for (let input = 0; input < inputs; input++) {
        let offset = (output * storedInputs + input) * size * size
        for (let y = 0; y < size; y++) {
          for (let x = 0; x < size; x++) weights[offset++] = weight(output, input, y, x)
        }
      }
    }
    const weightName =
      typeof weight === 'string'
        ? weight
        : this.addFloats(weights, [storedChannels, storedInputs, size, size])
    const name = this.addNode('Conv', [map.name, weightName, this.addFloats(biases)], {
      strides: [stride, stride],
      pads: [before, before, after, after],
      group: depthwise ? storedChannels : 1,
    })
    return { name, channels, storedChannels }
  }

  pool(opType: 'MaxPool' | 'AveragePool', map: FeatureMap, size: number, stride: number): FeatureMap {
    return this.apply(opType, map, [], { kernel_shape: [size, size], strides: [stride, stride] })
  }

  /** Appends zero channels. Unlike `Pad`, a convolution stays in the blocked layout. */
  padChannels(map: FeatureMap, channels: number): FeatureMap {
    if (padChannelCount(channels) === map.storedChannels) return { ...map, channels }
    return this.convolve(map, { channels, size: 1, weight: (output, input) => Number(output === input) })
  }

  /** The map's values in NHWC order, in the given shape. */
  reshape(map: FeatureMap, shape: number[]): string {
    let name = this.addNode('Transpose', [map.name], { perm: [0, 2, 3, 1] })
    if (map.channels < map.storedChannels) {
      name = this.addNode('Slice', [name, this.addInts(0), this.addInts(map.channels), this.addInts(3)])
    }
    return this.addNode('Reshape', [name, this.addInts(...shape)])
  }

  addOutput(name: string, source: string, shape: Shape): void {
    this.nodes.push({ opType: 'Identity', input: [source], output: [name] })
    this.outputs.push(createValueInfo(name, shape))
  }

  encode(): Uint8Array {
    const model = create(ModelProtoSchema, {
      irVersion: 8n,
      opsetImport: [{ version: 13n }],
      graph: {
        name: 'network',
        node: this.nodes,
        initializer: this.constants,
        input: [createValueInfo('input', this.inputShape)],
        output: this.outputs,
      },
    })
    return toBinary(ModelProtoSchema, model)
  }
}
