import { InputError } from '../core/index.ts'
import { findEmbeddingNetworkName, type MeasuredProfile } from '../face/index.ts'
import { writeMeasuredProfile } from '../platform/node/index.ts'
import { measureProfile, METHODS } from '../recognition/index.ts'
import { getEmbeddingModel } from './embedding-models.ts'
import { collectFaces, type LabeledPhotos, type PhotoReport, requireLabeledFaces } from './labeled-photos.ts'
import { pickWorkflowOptions, type WorkflowOptions } from './options.ts'

export interface NetworkCalibration extends PhotoReport {
  readonly embeddingModel: string
  readonly people: number
  readonly profile: MeasuredProfile
  readonly profilePath: string
}

/** Measures the ONNX network at `path` on `photos`, and stores the profile that its thresholds then come from. */
export async function calibrateNetwork(
  path: string,
  photos: LabeledPhotos,
  options: Omit<WorkflowOptions, 'descriptor'> = {},
): Promise<NetworkCalibration> {
  if (findEmbeddingNetworkName(path))
    throw new InputError(
      `The network ${path} already has a measured profile. Give the path of your own ONNX file.`,
    )
  const { id } = await getEmbeddingModel(path)
  const readOptions = {
    ...pickWorkflowOptions(options),
    descriptor: path,
    describe: true,
    size: METHODS.neural.size,
  }
  const collected = await collectFaces(photos, readOptions)
  const faces = requireLabeledFaces(collected)
  const profile = measureProfile(faces)
  const people = new Set(faces.map(({ label }) => label)).size
  return {
    embeddingModel: id,
    people,
    profile,
    profilePath: await writeMeasuredProfile(id, profile),
    ...collected.report,
  }
}
