/** Worker jobs that load dropped files and serialize the model. */
import { transfer } from 'comlink'
import { InputError, quote, UnreadableError } from '../../../src/core/index.ts'
import { extractMatFaces, isMatFile, parseMat, syntheticFaces } from '../../../src/datasets/index.ts'
import { detectImageFormat } from '../../../src/image/index.ts'
import { inflateInBrowser } from '../../../src/platform/browser/index.ts'
import {
  type LabelledFace,
  type MethodName,
  type ModelSummary,
  packModel,
  summarise,
  train,
  unpackModel,
} from '../../../src/recognition/index.ts'
import { parseNamedFile, readCroppedFace, readFileBytes } from '../data/decode.ts'
import { type DirectoryListing, readFileHeader } from '../data/directory.ts'
import { checkDatasetSize } from '../limits.ts'
import type { ExplorerDataset } from '../state.ts'
import {
  getDataset,
  getLoadedModel,
  getOrTrainModel,
  reportProgress,
  requireFaces,
  setDataset,
} from './context.ts'

/** The maximum file count and total bytes decoded concurrently. */
const MAX_BATCH = { files: 64, bytes: 4e6 }

/**
 * Makes `parts` the Worker's data set, and returns a copy whose pixels are in one buffer, which is
 * transferred to the page without copying.
 */
function publishDataset(parts: Pick<ExplorerDataset, 'name'> & Partial<ExplorerDataset>): ExplorerDataset {
  const data: ExplorerDataset = {
    id: crypto.randomUUID(),
    faces: [],
    cropped: true,
    passedOver: [],
    ...parts,
  }
  setDataset(data)
  const pixels = new Uint8Array(data.faces.reduce((sum, { picture }) => sum + picture.data.length, 0))
  let end = 0
  const faces = data.faces.map(({ picture, ...face }) => {
    const copy = pixels.subarray(end, (end += picture.data.length))
    copy.set(picture.data)
    return { ...face, picture: { ...picture, data: copy } }
  })
  return transfer({ ...data, faces }, [pixels.buffer])
}

export function generateSample(): ExplorerDataset {
  const faces = syntheticFaces({ people: 12, pictures: 10, seed: 1 }).map(
    ({ label, picture, expression, lighting }) => ({
      label,
      picture,
      name: `${label}/${expression}-${lighting}`,
    }),
  )
  return publishDataset({ name: 'The drawn sample', faces })
}

export async function readCroppedFaces({
  name,
  samples,
  passedOver,
}: DirectoryListing): Promise<ExplorerDataset> {
  const largest = Math.max(1, ...samples.map(({ file }) => file.size))
  const batchSize = Math.min(MAX_BATCH.files, Math.ceil(MAX_BATCH.bytes / largest))
  const faces: LabelledFace[] = []
  let pixels = 0
  for (let first = 0; first < samples.length; first += batchSize) {
    reportProgress('Reading pictures', first, samples.length)
    const batch = samples.slice(first, first + batchSize)
    const results = await Promise.allSettled(batch.map(({ file }) => readCroppedFace(file)))
    results.forEach((result, i) => {
      const { name: path, label } = batch[i]
      if (result.status === 'rejected') {
        const error: Error = result.reason
        passedOver.push({ path, reason: error instanceof UnreadableError ? error.reason : error.message })
      } else {
        faces.push({ name: path, label, picture: result.value })
        pixels += result.value.data.length
      }
    })
    checkDatasetSize(faces.length, pixels)
  }
  if (faces.length === 0) {
    const { path, reason } = passedOver.at(-1)!
    throw new InputError(`No picture in ${quote(name)} can be read. For ${quote(path)}, ${reason}.`)
  }
  return publishDataset({ name, faces, passedOver })
}

export async function readFile(file: File): Promise<ExplorerDataset> {
  const { name } = file
  const header = await readFileHeader(file)
  const signature = String.fromCharCode(...header)
  if (isMatFile(name, header)) {
    const bytes = await readFileBytes(file)
    const rows = extractMatFaces(parseMat(bytes, name, inflateInBrowser), name)
    checkDatasetSize(rows.length, rows.length * rows[0].getImage().data.length)
    return publishDataset({
      name,
      faces: rows.map(({ getImage, ...row }) => ({ ...row, picture: getImage() })),
    })
  }
  if (/\.model$/i.test(name) || signature.startsWith('FSP', 1)) {
    const model = await readFileBytes(file)
    const { cropped, method } = await parseNamedFile(file, () => unpackModel(model))
    return publishDataset({ name, model, modelMethod: method, cropped })
  }
  throw new InputError(
    detectImageFormat(header)
      ? `${quote(name)} is one picture. To ask who it shows, use Recognise. To learn from it, put it in a folder that has a subfolder for each person.`
      : `${quote(name)} is not a .mat file or a model. Choose one of those, or a folder that has a subfolder for each person.`,
  )
}

export function describeLoadedModel(): ModelSummary & { labels: readonly string[] } {
  const model = getLoadedModel()!
  return { ...summarise(model), labels: model.gallery.people }
}

export function createModelFile(method: MethodName, components?: number): Uint8Array {
  reportProgress('Training the model and setting its thresholds')
  const model = components
    ? train(requireFaces(), { method, components, cropped: getDataset().cropped })
    : getOrTrainModel(method)
  const bytes = packModel(model)
  return transfer(bytes, [bytes.buffer])
}
