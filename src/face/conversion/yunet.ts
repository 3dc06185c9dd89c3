import { create, fromBinary, toBinary } from '@bufbuild/protobuf'
import { AttributeProto_AttributeType, ModelProtoSchema, NodeProtoSchema } from 'onnx-buf'

/** Changes the input of the publisher's ONNX file from planar BGR to interleaved RGB, as the other detectors take. */
export function convertYunet(file: Uint8Array): Uint8Array {
  const model = fromBinary(ModelProtoSchema, file)
  const { node: nodes, input: inputs, initializer: constants } = model.graph!
  const [firstLayer] = nodes
  const { dims, rawData } = constants.find(({ name }) => name === firstLayer.input[1])!
  const channelBytes = Float32Array.BYTES_PER_ELEMENT * Number(dims[2] * dims[3])
  if (!(channelBytes > 0)) throw new RangeError(`YuNet's first layer has the shape ${dims.join('×')}.`)
  for (let blue = 0; blue < rawData.length; blue += 3 * channelBytes) {
    const red = blue + 2 * channelBytes
    const blueWeights = Uint8Array.from(rawData.subarray(blue, blue + channelBytes))
    rawData.copyWithin(blue, red, red + channelBytes).set(blueWeights, red)
  }

  const [{ name, type }] = inputs
  if (type?.value.case !== 'tensorType') throw new TypeError("YuNet's input is not a tensor.")
  const { dim } = type.value.value.shape!
  dim.push(...dim.splice(1, 1))
  const permutation = { name: 'perm', type: AttributeProto_AttributeType.INTS, ints: [0n, 3n, 1n, 2n] }
  firstLayer.input[0] = 'planar'
  nodes.unshift(
    create(NodeProtoSchema, {
      opType: 'Transpose',
      input: [name],
      output: ['planar'],
      attribute: [permutation],
    }),
  )
  return toBinary(ModelProtoSchema, model)
}
