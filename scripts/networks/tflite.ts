/** Reads the parts of a TensorFlow Lite file that conversion needs. Slots are field positions in its `schema.fbs`. */
import { FlatBufferTable } from '../../src/face/conversion/flatbuffer-table.ts'

export interface TfliteTensor {
  readonly shape: number[]
  /** Empty unless the tensor is a constant. */
  readonly bytes: ArrayBuffer
}

export interface TfliteOperator {
  /** A value of the schema's `BuiltinOperator`. */
  readonly code: number
  readonly inputs: TfliteTensor[]
  readonly output: TfliteTensor
  readonly options: FlatBufferTable | undefined
}

export interface TfliteModel {
  readonly input: TfliteTensor
  readonly outputs: TfliteTensor[]
  /** In the order in which they run. */
  readonly operators: TfliteOperator[]
}

export function readTflite(file: Uint8Array): TfliteModel {
  const model = FlatBufferTable.readRoot(file)
  const codes = model.readTables(1).map((code) => Math.max(code.readByte(0), code.readInt(3)))
  const buffers = model.readTables(4)
  const [graph] = model.readTables(2)
  const tensors = graph.readTables(0).map((tensor) => ({
    shape: tensor.readInts(0),
    bytes: buffers[tensor.readInt(2)].readBytes(0),
  }))
  const selectTensors = (indices: number[]): TfliteTensor[] => indices.map((index) => tensors[index])
  return {
    input: selectTensors(graph.readInts(1))[0],
    outputs: selectTensors(graph.readInts(2)),
    operators: graph.readTables(3).map((operator) => ({
      code: codes[operator.readInt(0)],
      inputs: selectTensors(operator.readInts(1)),
      output: selectTensors(operator.readInts(2))[0],
      options: operator.readTable(4),
    })),
  }
}
