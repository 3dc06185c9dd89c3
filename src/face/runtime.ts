/** The interface through which networks run. Each platform supplies an implementation. */
import type { Size } from '../image/index.ts'

/** A loaded ONNX model with one float32 input. */
export interface InferenceSession {
  /** The shape of the input. A string names a dimension that can have any size. */
  readonly inputShape: readonly (number | string)[]
  /** Returns the outputs by name, in the model's order. */
  run(input: Float32Array, shape: readonly number[]): Promise<Map<string, Float32Array>>
}

export interface InferenceRuntime {
  /** Loads a model from the bytes of an ONNX file. */
  createSession(model: Uint8Array): Promise<InferenceSession>
  /** Returns the session for the network file `<name>.onnx`, which is loaded on first use. */
  getSession(name: string): Promise<InferenceSession>
}

/** The runtime itself failed to load, so the error is not caused by the model. */
export class RuntimeLoadError extends Error {}

/** Runs the network `name` on one RGB image in NHWC order, and returns its outputs by name. */
export async function runNetwork(
  runtime: InferenceRuntime,
  name: string,
  input: Float32Array,
  { width, height }: Size,
): Promise<Record<string, Float32Array>> {
  const session = await runtime.getSession(name)
  return Object.fromEntries(await session.run(input, [1, height, width, 3]))
}
