/** Where ONNX files are stored: bundled ones in the package, and installed ones in a per-user directory. */
import { existsSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { fileURLToPath } from 'node:url'
import envPaths from 'env-paths'
import { type CatalogEntry, NETWORK_CATALOG } from '../../face/index.ts'

export const getModelsDirectory = (): string =>
  resolve(process.env.FACESPACE_MODELS_DIR || join(envPaths('facespace', { suffix: '' }).data, 'models'))

export const isInstallableFile = (fileName: string): boolean =>
  NETWORK_CATALOG.some(({ source }) => source?.files.some((file) => file.fileName === fileName))

export const getNetworkFilePath = (fileName: string): string =>
  isInstallableFile(fileName)
    ? join(getModelsDirectory(), `${fileName}.onnx`)
    : fileURLToPath(import.meta.resolve(`#assets/networks/${fileName}.onnx`))

/** Whether `entry` is bundled or installed. This is not cached, so a running server notices an installation. */
export const isNetworkAvailable = ({ source }: CatalogEntry): boolean =>
  source?.files.every(({ fileName }) => existsSync(getNetworkFilePath(fileName))) ?? true
