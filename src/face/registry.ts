/** The implementation of each network in the catalog. To add one, write its file and list it here and there. */
import { createBlazeFaceDetector } from './detection/blazeface.ts'
import type { FaceDetector } from './detection/detector.ts'
import { createYunetDetector } from './detection/yunet.ts'
import { ARCFACE_PROFILE } from './embedding/arcface.ts'
import { DLIB_RESNET } from './embedding/dlib.ts'
import {
  createEmbeddingModel,
  type EmbeddingModel,
  type EmbeddingNetwork,
  type EmbeddingProfile,
} from './embedding/embedding-model.ts'
import { MBF, MFN } from './embedding/espressif.ts'
import type { MeasuredProfile } from './embedding/score-profile.ts'
import { createFaceMeshModel } from './landmarks/face-mesh.ts'
import type { LandmarkModel } from './landmarks/landmark-model.ts'
import type { LivenessModel } from './liveness/liveness-model.ts'
import { createMiniFasNetModel } from './liveness/minifasnet.ts'
import type { InferenceRuntime } from './runtime.ts'

const EMBEDDING_NETWORKS: Record<string, EmbeddingNetwork> = { mbf: MBF, mfn: MFN, dlib: DLIB_RESNET }

/** The models for each task, by their names in the catalog. */
export interface FaceModels {
  readonly landmarkModel: LandmarkModel
  readonly detectors: Readonly<Record<string, FaceDetector>>
  readonly embeddingModels: Readonly<Record<string, EmbeddingModel>>
  readonly livenessModels: Readonly<Record<string, LivenessModel>>
}

/** Binds every network to `runtime`. Each is loaded on first use. */
export function createFaceModels(runtime: InferenceRuntime): FaceModels {
  const landmarkModel = createFaceMeshModel(runtime)
  return {
    landmarkModel,
    detectors: {
      yunet: createYunetDetector(runtime, landmarkModel),
      blazeface: createBlazeFaceDetector(runtime, landmarkModel),
    },
    livenessModels: { minifasnet: createMiniFasNetModel(runtime) },
    embeddingModels: Object.fromEntries(
      Object.entries(EMBEDDING_NETWORKS).map(([name, network]) => [
        name,
        createEmbeddingModel(network, () => runtime.getSession(network.fileName)),
      ]),
    ),
  }
}

/** The catalog name of the embedding network whose name or id is `nameOrId`. */
export const findEmbeddingNetworkName = (nameOrId: string): string | undefined =>
  Object.keys(EMBEDDING_NETWORKS).find(
    (name) => name === nameOrId || EMBEDDING_NETWORKS[name].id === nameOrId,
  )

let findMeasuredProfile: (id: string) => MeasuredProfile | undefined = () => undefined

/** Sets how the platform looks up what `models calibrate` measured for a user's network. */
export function setMeasuredProfileLookup(lookup: typeof findMeasuredProfile): void {
  findMeasuredProfile = lookup
}

export const hasMeasuredProfile = (id: string): boolean =>
  Boolean(findEmbeddingNetworkName(id) ?? findMeasuredProfile(id))

/** The profile of the embedding model `id`. An unregistered id belongs to a user's ArcFace-style file. */
export function getEmbeddingProfile(id: string): EmbeddingProfile {
  const name = findEmbeddingNetworkName(id)
  return name ? EMBEDDING_NETWORKS[name].profile : { ...ARCFACE_PROFILE, ...findMeasuredProfile(id) }
}
