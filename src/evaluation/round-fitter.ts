/** Fits a method to each round of a plan, caching the work that the rounds share. */
import { type Dense, selectRows } from '../linalg/index.ts'
import {
  applyFaceTest,
  createEdgeReader,
  createMatcher,
  createSubsetFitter,
  type EdgeReader,
  extractFeatures,
  type FeatureSettings,
  fitModel,
  type Matcher,
  METHODS,
  type Model,
  projectVectors,
  resolveFeatureSettings,
  resolveFitSettings,
  resolveMatching,
  type Subset,
  type SubsetFitter,
  type TestedProjection,
  type TrainSettings,
} from '../recognition/index.ts'
import type { EvaluatedFace, Round } from './plan.ts'
import type { SweepInput } from './sweep.ts'

export interface FittedRound {
  readonly matcher: Matcher
  /** Indices of the gallery's images in the plan's faces. */
  readonly training: readonly number[]
  project(indices: readonly number[]): TestedProjection
}

interface FeatureCache {
  readonly featureSettings: FeatureSettings
  readonly vectors: Dense<Uint8Array>
  readonly fitSubset: SubsetFitter
  readonly readEdges: EdgeReader
}

export class RoundFitter {
  #cache: FeatureCache | undefined
  readonly #faces: readonly EvaluatedFace[]
  readonly #settings: TrainSettings

  constructor(faces: readonly EvaluatedFace[], settings: TrainSettings) {
    this.#faces = faces
    this.#settings = settings
  }

  /** Exactly the model that `train` would return. */
  fitModel(round: Round, isOnlyRound: boolean): FittedRound & { readonly matcher: Model } {
    const { featureSettings, vectors, subset } = this.#prepare(round)
    const training = { vectors: selectRows(vectors, subset.indices), labels: subset.labels }
    // Including the test images in the Gram basis saves time only if other rounds follow.
    const matcher = fitModel(featureSettings, training, this.#settings, isOnlyRound ? undefined : subset)
    return {
      matcher,
      training: subset.indices,
      project: (indices) => projectVectors(matcher, selectRows(vectors, indices)),
    }
  }

  /** Equal to `fitModel` up to rounding, and much faster. */
  fitMatcher(round: Round): FittedRound {
    const { featureSettings, subset } = this.#prepare(round)
    const fitSettings = resolveFitSettings(this.#settings, subset.labels)
    const project = subset.fitSubset(subset.indices, subset.labels, fitSettings)
    const matcher = createMatcher(featureSettings, project(subset.indices).points, subset, fitSettings)
    return {
      matcher,
      training: subset.indices,
      project: (indices) =>
        applyFaceTest(matcher.calibration, project(indices), (row) => subset.readEdges(indices[row])),
    }
  }

  /** Fits once, without calibration, for every number of components up to `maxComponents`. */
  fitForSweep(round: Round, maxComponents: number): SweepInput {
    const { vectors, subset } = this.#prepare(round)
    const { indices: training, labels } = subset
    const fitSettings = resolveFitSettings(
      { ...this.#settings, components: maxComponents, variance: undefined },
      labels,
    )
    const method = METHODS[fitSettings.method]
    const defaultRule = method.getDefaultMatchRule(labels.length, new Set(labels).size)
    const shared = {
      training,
      distance: fitSettings.distance,
      matching: resolveMatching(fitSettings, defaultRule),
    }
    if (!method.getComponentRemoval) {
      const project = subset.fitSubset(training, labels, fitSettings)
      return {
        ...shared,
        fixedTermCount: 0,
        zero: 0,
        computeTerms: (indices) => ({ terms: project(indices).points }),
      }
    }
    const { fixedTermCount, zero, computeTerms } = method.getComponentRemoval(
      method.fit({ vectors: selectRows(vectors, training), labels }, fitSettings),
    )
    return {
      ...shared,
      fixedTermCount,
      zero,
      computeTerms(indices) {
        const selected = selectRows(vectors, indices)
        return { vectors: selected, terms: computeTerms(selected) }
      },
    }
  }

  /** An image's features depend on no other image, so they are extracted once per size. */
  #prepare(round: Round): FeatureCache & { subset: Subset } {
    const [faces, settings] = [this.#faces, this.#settings]
    const indices = round.training()
    const trainingFaces = indices.map((index) => faces[index])
    // Only the training images determine the size.
    const { size } = resolveFeatureSettings(settings, trainingFaces)
    const cachedSize = this.#cache?.featureSettings.size
    if (cachedSize?.width !== size.width || cachedSize.height !== size.height) {
      const featureSettings = resolveFeatureSettings({ ...settings, size }, faces)
      const vectors = extractFeatures(featureSettings, faces)
      const extractEdges = createEdgeReader(featureSettings, vectors)
      const edges: Float32Array[] = []
      this.#cache = {
        readEdges: (index) => (edges[index] ??= extractEdges(index)),
        featureSettings,
        vectors,
        fitSubset: createSubsetFitter(METHODS[featureSettings.method], vectors),
      }
    }
    const cache = this.#cache!
    return {
      ...cache,
      subset: {
        readEdges: cache.readEdges,
        fitSubset: cache.fitSubset,
        indices,
        labels: trainingFaces.map((face) => face.label),
      },
    }
  }
}
