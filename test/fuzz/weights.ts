/** The weight converters, on miniature networks in each publisher's format. */
import { ok } from 'node:assert'
import { Builder } from 'flatbuffers'
import { convertWeights } from '../../src/face/conversion/convert-weights.ts'
import { OnnxGraphBuilder, PLANAR_INPUT } from '../../src/face/conversion/onnx-graph.ts'
import type { FuzzTarget, Mutator } from './mutator.ts'

const createReader =
  (name: string): FuzzTarget['read'] =>
  async (bytes) => {
    ok((await convertWeights(name, bytes)).length > 0, 'the network is empty')
    return true
  }

/** A FlatBuffer table by slot. A number is an int32, and bytes are a vector of 16-byte blocks. */
interface Table {
  readonly [slot: number]: number | string | Table | BigInt64Array | Uint8Array | readonly (string | Table)[]
}

function addObject(builder: Builder, value: Exclude<Table[number], number>): number {
  if (typeof value === 'string') return builder.createString(value)
  if (value instanceof BigInt64Array || value instanceof Uint8Array) {
    const itemSize = value instanceof Uint8Array ? 16 : 8
    builder.startVector(itemSize, value.byteLength / itemSize, itemSize)
    for (const byte of new Uint8Array(value.buffer).toReversed()) builder.writeInt8(byte)
    return builder.endVector()
  }
  if (Array.isArray(value)) {
    const offsets = value.map((item) => addObject(builder, item))
    builder.startVector(4, offsets.length, 4)
    for (const offset of offsets.toReversed()) builder.addOffset(offset)
    return builder.endVector()
  }
  const fields = Object.entries(value as Table).map(([slot, field]) =>
    typeof field === 'number'
      ? { slot: +slot, integer: field }
      : { slot: +slot, offset: addObject(builder, field) },
  )
  builder.startObject(14)
  for (const { slot, integer, offset } of fields) {
    if (offset === undefined) builder.addFieldInt32(slot, integer!, 0)
    else builder.addFieldOffset(slot, offset, 0)
  }
  return builder.endObject()
}

export const espdl: FuzzTarget = {
  createMutant(mutator) {
    const createLongs = (...values: number[]): BigInt64Array =>
      BigInt64Array.from(values, (value) => BigInt(Math.trunc(mutator.mutateField(value))))
    const createTensor = (name: string, ...shape: number[]): Table => ({
      0: createLongs(...shape),
      1: 3,
      6: name,
      8: new Uint8Array(mutator.nextBytes(shape.reduce((product, length) => product * length))),
      13: createLongs(-7),
    })
    const nodes = [
      {
        0: ['image', 'w', 'b'],
        1: ['conv'],
        3: 'Conv',
        5: [
          { 0: 'pads', 11: createLongs(0) },
          { 0: 'group', 5: mutator.mutateField(1) },
        ],
      },
      { 0: ['conv', 'b'], 1: ['prelu'], 3: 'PRelu' },
      { 0: ['conv', 'prelu'], 1: ['sum'], 3: mutator.pick(['Add', 'Add', 'Concat']) },
      { 0: ['sum'], 1: ['flat'], 3: 'Flatten' },
      { 0: ['flat', 'g', 'b'], 1: ['vector'], 3: 'Gemm' },
    ]
    const tensors = [createTensor('w', 1, 1, 3, 16), createTensor('b', 16), createTensor('g', 1, 1, 16, 16)]
    const builder = new Builder()
    builder.finish(
      addObject(builder, { 7: { 0: nodes, 2: tensors, 4: [{ 0: 'image' }], 5: [{ 0: 'vector' }] } }),
    )
    return mutator.corruptBytes(Buffer.concat([Buffer.alloc(16), builder.asUint8Array()]), 0.6)
  },
  read: createReader('mfn'),
}

const UNIT_NAMES = [
  'conv1',
  'conv2_dw',
  ...['conv_23', 'conv_34', 'conv_45'].flatMap((block) =>
    ['conv', 'conv_dw', 'project'].map((unit) => `${block}.${unit}`),
  ),
  'conv_6_sep',
  'conv_6_dw',
]
const WEIGHT_NAMES = [...UNIT_NAMES.map((name) => `${name}.conv`), 'linear', 'prob']
const STORAGE_LENGTH = 9

/** Five pickles of protocol 2, and one storage that every tensor shares. */
function encodeTorchState(mutator: Mutator): Buffer {
  const encodeWord = (value: number): string => mutator.encodeUint32(value, true).toString('latin1')
  const encodeInteger = (value: number): string =>
    `J${encodeWord(mutator.nextBoolean(0.1) ? mutator.mutateField(value) : value)}`
  const encodeString = (text: string): string => `X${encodeWord(text.length)}${text}`
  const storage = `(${encodeString('storage')}ctorch\nFloatStorage\n${encodeString('0')}tQ`
  const encodeTensor = (name: string, shape: number[]): string =>
    `${encodeString(`module.${name}`)}ctorch._utils\n_rebuild_tensor_v2\n(${storage}${encodeInteger(0)}(${shape.map(encodeInteger).join('')}ttR`
  const tensors = [
    ...WEIGHT_NAMES.map((name) => encodeTensor(`${name}.weight`, [3, name.includes('_dw') ? 1 : 3, 1, 1])),
    ...['bn.weight', 'bn.bias', 'bn.running_mean', 'bn.running_var', 'prelu.weight'].map((name) =>
      encodeTensor(`conv1.${name}`, [3]),
    ),
  ]
  const pickles = [
    encodeInteger(1001),
    '}',
    `ccollections\nOrderedDict\n)R(${tensors.join('')}u`,
    `]${encodeString('0')}a`,
  ]
  return Buffer.concat([
    Buffer.alloc(15),
    Buffer.from(
      pickles.map((pickle) => `\x80\x02${pickle}.`).join('') +
        encodeWord(mutator.mutateField(STORAGE_LENGTH)) +
        encodeWord(0),
      'latin1',
    ),
    Buffer.from(new Float32Array(STORAGE_LENGTH).fill(0.5).buffer),
  ])
}

export const torch: FuzzTarget = {
  createMutant: (mutator) => mutator.corruptBytes(encodeTorchState(mutator), 0.7),
  read: createReader('minifasnet'),
}

function createYunetSeed(): Buffer {
  const graph = new OnnxGraphBuilder([1, 3, 'height', 'width'])
  const { name } = graph.convolve(PLANAR_INPUT, { channels: 8, size: 1, weight: () => 0.5 })
  graph.addOutput('scores', name, [1, 8, 'height', 'width'])
  return Buffer.from(graph.encode())
}
const yunetSeed = createYunetSeed()

export const yunet: FuzzTarget = {
  createMutant: (mutator) => mutator.corruptBytes(yunetSeed, 0.95),
  read: createReader('yunet'),
}
