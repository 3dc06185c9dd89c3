import type { Lighting, Size } from '../image/index.ts'
import { computeThresholds, estimateRecognitionRate } from './calibration/thresholds.ts'
import type { Distance, Matching } from './matching/gallery.ts'
import { computeCumulativeVariance } from './methods/face-space.ts'
import { type MethodName, METHODS } from './methods/registry.ts'
import { checkModel, type Model } from './model/model.ts'

export interface ModelSummary extends Size, Matching {
  readonly method: MethodName
  readonly pictures: number
  readonly people: number
  readonly components: number
  /** Fraction of the training variance that the eigenfaces explain, for methods that use them. */
  readonly variance: number | null
  readonly cropped: boolean
  readonly lighting: Lighting
  readonly descriptor: string | null
  readonly distance: Distance
  /** Target fraction of impostors that get a label, and the distance threshold that follows from it. */
  readonly falseAccept: number
  readonly threshold: number
  /** Number of people used as impostors in calibration. With few, the threshold is conservative. */
  readonly strangersTried: number
  /** Estimated true accept rate for new images of enrolled people, or null if no image could be held out. */
  readonly expectedRecognition: number | null
}

export function summarise(model: Model): ModelSummary {
  checkModel(model)
  const { method, learned, cropped, size, lighting, distance, gallery, matching, calibration } = model
  const space = METHODS[method].getFaceSpace?.(learned)
  return {
    method,
    pictures: gallery.points.rows,
    people: gallery.people.length,
    components: METHODS[method].getShape(learned).components,
    variance: space ? computeCumulativeVariance(space)[space.variances.length] : null,
    cropped,
    ...size,
    lighting,
    descriptor: model.descriptor,
    distance,
    ...matching,
    falseAccept: calibration.falseAccept,
    threshold: computeThresholds(model).trained,
    strangersTried: calibration.strangers,
    expectedRecognition: estimateRecognitionRate(model),
  }
}
