import { InputError, quote } from '../../core/index.ts'
import { type InferenceRuntime, type InferenceSession, RuntimeLoadError } from '../../face/index.ts'
import { getNetworkFilePath, isInstallableFile } from './network-files.ts'
import { openOnnxSession } from './onnx.ts'

const sessionsByName: Map<string, Promise<InferenceSession>> = new Map()

/** Runs networks on ONNX Runtime, which is loaded with the first session. A failed load is retried on the next call. */
export const nodeRuntime: InferenceRuntime = {
  createSession: openOnnxSession,
  getSession: (name) =>
    sessionsByName.getOrInsertComputed(name, () =>
      openOnnxSession(getNetworkFilePath(name)).catch((error: unknown) => {
        sessionsByName.delete(name)
        throw isInstallableFile(name) && !(error instanceof RuntimeLoadError)
          ? new InputError(
              `Cannot load ${quote(getNetworkFilePath(name))}. Install it again with: facespace models install`,
              { cause: error },
            )
          : error
      }),
    ),
}
