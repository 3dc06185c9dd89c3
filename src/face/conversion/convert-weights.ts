import { InputError } from '../../core/index.ts'

/** The converters are apart from the catalog, so that a browser bundle does not contain them. */
type Converter = (file: Uint8Array) => Promise<Uint8Array>

const convertEspressif: Converter = async (file) => (await import('./espdl.ts')).convertEspdl(file)

const CONVERTERS: Record<string, Converter> = {
  yunet: async (file) => (await import('./yunet.ts')).convertYunet(file),
  mbf: convertEspressif,
  mfn: convertEspressif,
  minifasnet: async (file) => (await import('./minifasnet.ts')).convertMiniFasNet(file),
}

/** Converts one of the publisher's files of the network `name` to ONNX. Call it only on bytes whose hash matches. */
export const convertWeights = (name: string, file: Uint8Array): Promise<Uint8Array> =>
  CONVERTERS[name](file).catch((cause: Error) => {
    throw new InputError(`Cannot convert the weights of ${name} (${cause.message}). Nothing was installed.`, {
      cause,
    })
  })
