import { readFile, stat } from 'node:fs/promises'
import { InputError } from '../../core/index.ts'
import { formatCause } from '../../face/index.ts'

/** Four times the size of ArcFace's ResNet-100. */
const MAX_FILE_BYTES = 2 ** 30
/** The protobuf encoding (length, then text) of the key that refers to an external weights file. */
const EXTERNAL_DATA_KEY = '\x08location'

/** Reads a user's embedding model, which must be one self-contained ONNX file. */
export async function readOnnxFile(path: string): Promise<Uint8Array<ArrayBuffer>> {
  const throwUnreadable = (error: unknown): never => {
    throw new InputError(`Cannot read the descriptor "${path}" (${formatCause(error)}). Give an .onnx file.`)
  }
  const stats = await stat(path).catch(throwUnreadable)
  if (!stats.isFile()) throw new InputError(`The descriptor "${path}" is not a file. Give an .onnx file.`)
  if (stats.size > MAX_FILE_BYTES) {
    throw new InputError(`The descriptor "${path}" has ${stats.size} bytes. Give a model of up to 1 GiB.`)
  }
  const bytes = await readFile(path).catch(throwUnreadable)
  // ONNX Runtime would read the referenced files from the working directory, and the model id would not cover them.
  if (bytes.includes(EXTERNAL_DATA_KEY)) {
    throw new InputError(
      `The descriptor "${path}" keeps its weights in other files. Save it as one file, without external data.`,
    )
  }
  return bytes
}
