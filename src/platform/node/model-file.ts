import { InputError, quote } from '../../core/index.ts'
import { type Model, packModel, unpackModel } from '../../recognition/index.ts'
import { readBytes } from './files.ts'
import { writeOutput } from './output-file.ts'

/** Writes atomically, for the owner only. Throws if `path` holds a file that is not a face model. */
export async function saveModel(path: string, model: Model): Promise<void> {
  await writeOutput(path, 'model', packModel(model))
}

export async function loadModel(path: string): Promise<Model> {
  const bytes = await readBytes(path)
  try {
    return unpackModel(bytes)
  } catch (error) {
    throw error instanceof InputError
      ? new InputError(`${quote(path)}: ${error.message}`, { cause: error })
      : error
  }
}
