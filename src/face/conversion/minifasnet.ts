/** Converts the weights of a MiniFASNet to ONNX. Channel and block counts come from the tensors that the file holds. */
import { type Convolution, type FeatureMap, OnnxGraphBuilder, PLANAR_INPUT } from './onnx-graph.ts'
import { readTorchState, type TorchTensor } from './torch-state.ts'

const INPUT_SIDE = 80
const BATCH_NORM_EPSILON = 1e-5
/** Each stage is a block that halves the resolution, followed by a sequence of residual blocks. */
const STAGES = [
  ['conv_23', 'conv_3'],
  ['conv_34', 'conv_4'],
  ['conv_45', 'conv_5'],
]

type LayerOptions = Pick<Convolution, 'stride' | 'padding' | 'depthwise'>

/** The result takes a 1×3×80×80 tensor, and outputs three `logits`. */
export function convertMiniFasNet(file: Uint8Array): Uint8Array {
  const state = readTorchState(file)
  const graph = new OnnxGraphBuilder([1, 3, INPUT_SIDE, INPUT_SIDE])
  const findTensor = (name: string): TorchTensor | undefined => state.get(`module.${name}`)

  /** A convolution or linear layer, with the batch normalization `normName` folded into it. */
  function addLayer(
    map: FeatureMap,
    name: string,
    normName?: string,
    options: LayerOptions = {},
  ): FeatureMap {
    const { shape, values } = findTensor(`${name}.weight`)!
    const [channels, inputCount, size = 1] = shape
    const [gain, bias, mean, variance] = ['weight', 'bias', 'running_mean', 'running_var'].map(
      (field) => findTensor(`${normName}.${field}`)?.values,
    )
    const scales = gain?.map((value, i) => value / Math.sqrt(variance![i] + BATCH_NORM_EPSILON))
    return graph.convolve(map, {
      ...options,
      channels,
      size,
      weight: (output, input, y, x) =>
        (scales?.[output] ?? 1) * values[((output * inputCount + input) * size + y) * size + x],
      bias: scales && ((output) => bias![output] - scales[output] * mean![output]),
    })
  }

  function addUnit(map: FeatureMap, name: string, options?: LayerOptions): FeatureMap {
    const output = addLayer(map, `${name}.conv`, `${name}.bn`, options)
    const slopes = findTensor(`${name}.prelu.weight`)
    return slopes ? graph.applyPrelu(output, slopes.values) : output
  }

  function addSqueezeExcitation(map: FeatureMap, name: string): FeatureMap {
    const squeezed = addLayer(graph.apply('GlobalAveragePool', map), `${name}.fc1`, `${name}.bn1`)
    const gates = graph.apply(
      'Sigmoid',
      addLayer(graph.apply('Relu', squeezed), `${name}.fc2`, `${name}.bn2`),
    )
    return graph.apply('Mul', map, [gates.name])
  }

  function addBlock(map: FeatureMap, name: string, stride: number): FeatureMap {
    const filtered = addUnit(addUnit(map, `${name}.conv`), `${name}.conv_dw`, {
      stride,
      padding: [1, 1],
      depthwise: true,
    })
    const projected = addUnit(filtered, `${name}.project`)
    return findTensor(`${name}.se_module.fc1.weight`)
      ? addSqueezeExcitation(projected, `${name}.se_module`)
      : projected
  }

  let map = addUnit(PLANAR_INPUT, 'conv1', { stride: 2, padding: [1, 1] })
  map = addUnit(map, 'conv2_dw', { padding: [1, 1], depthwise: true })
  for (const [reduction, sequence] of STAGES) {
    map = addBlock(map, reduction, 2)
    for (let i = 0; findTensor(`${sequence}.model.${i}.conv.conv.weight`); i++)
      map = graph.apply('Add', addBlock(map, `${sequence}.model.${i}`, 1), [map.name])
  }
  map = addUnit(addUnit(map, 'conv_6_sep'), 'conv_6_dw', { depthwise: true })
  map = addLayer(addLayer(map, 'linear', 'bn'), 'prob')
  graph.addOutput('logits', graph.reshape(map, [1, map.channels]), [1, map.channels])
  return graph.encode()
}
