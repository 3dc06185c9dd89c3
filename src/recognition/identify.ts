import { type FaceInput, getPicture } from '../face/index.ts'
import type { Dense } from '../linalg/index.ts'
import { applyFaceTest, createEdgeReader, type TestedProjection } from './calibration/face-test.ts'
import { computeThresholds } from './calibration/thresholds.ts'
import { checkImages, extractFeatures } from './face.ts'
import { getEmbeddingMatcher } from './matching/embedding-matcher.ts'
import type { SearchResult } from './matching/gallery.ts'
import { decideVerdict, type Identification } from './matching/verdict.ts'
import { METHODS } from './methods/registry.ts'
import { checkModel, type Matcher, type Model } from './model/model.ts'
import { type IdentifyOptions, resolveIdentifyOptions } from './options.ts'

/** Large enough to amortize a pass over the components, and small enough to bound memory. */
export const PROBE_BATCH_SIZE = 256

/** Identifies a cropped face. A list gives a list, and is faster than one call per image. */
export function identify(model: Model, face: FaceInput, options?: IdentifyOptions): Identification
export function identify(
  model: Model,
  faces: readonly FaceInput[],
  options?: IdentifyOptions,
): Identification[]
export function identify(
  model: Model,
  input: FaceInput | readonly FaceInput[],
  options: IdentifyOptions = {},
): Identification | Identification[] {
  checkModel(model)
  const faces: readonly FaceInput[] = Array.isArray(input) ? input : [input]
  checkImages(faces.map(getPicture))
  const results: Identification[] = []
  for (let start = 0; start < faces.length; start += PROBE_BATCH_SIZE) {
    results.push(
      ...identifyVectors(
        model,
        extractFeatures(model, faces.slice(start, start + PROBE_BATCH_SIZE)),
        options,
      ),
    )
  }
  return Array.isArray(input) ? results : results[0]
}

/** Projects and identifies feature vectors, one per row. */
export function identifyVectors(
  model: Model,
  vectors: Dense<Uint8Array>,
  options: IdentifyOptions = {},
): Identification[] {
  return identifyProjected(model, projectVectors(model, vectors), options)
}

/** Projects feature vectors, one per row, and applies the face test to them. */
export const projectVectors = (model: Model, vectors: Dense<Uint8Array>): TestedProjection =>
  applyFaceTest(
    model.calibration,
    METHODS[model.method].project(model.learned, vectors),
    createEdgeReader(model, vectors),
  )

/** Identifies projected vectors. Pass `searchResults` if the gallery has already been searched for them. */
export function identifyProjected(
  model: Matcher,
  { points, residuals, faceDistances }: TestedProjection,
  options: IdentifyOptions,
  searchResults?: readonly SearchResult[],
): Identification[] {
  const { matching, candidates } = resolveIdentifyOptions(options, model.matching)
  const { trained, added, maxResidual, maxEnrolledResidual } = computeThresholds(
    model,
    matching.match,
    options.attempts,
  )
  const matcher = model.descriptor === null ? undefined : getEmbeddingMatcher(model.gallery, model.descriptor)
  const searches = searchResults ?? model.gallery.search(points, matching.match)
  return Array.from(residuals, (residual, i) => {
    const ranked =
      matcher?.rank({ vector: points.row(i), imageCount: 1 }, searches[i], matching, candidates) ??
      searches[i].rank(candidates, matching.neighbours)
    return decideVerdict(
      ranked,
      { residual, faceDistance: faceDistances[i] },
      {
        distance: model.added.has(ranked[0]?.label) ? added : trained,
        maxResidual,
        maxEnrolledResidual,
      },
    )
  })
}
