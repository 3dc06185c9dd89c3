import { InputError } from '../../core/index.ts'
import type { Lighting, Size } from '../../image/index.ts'
import type { Calibration } from '../calibration/calibration.ts'
import { type Distance, Gallery, type Matching } from '../matching/gallery.ts'
import type { FaceSpace } from '../methods/face-space.ts'
import type { MethodName } from '../methods/registry.ts'

/** The settings that determine how a face becomes a feature vector. */
export interface FeatureSettings {
  readonly method: MethodName
  /** Faces are resized to this before feature extraction. */
  readonly size: Size
  readonly lighting: Lighting
  /** Id of the embedding model, or null for methods that use none. */
  readonly descriptor: string | null
}

/** Everything that recognition needs. It is immutable, so it can be shared freely. */
export interface Model extends FeatureSettings {
  /** Whether each image is treated as one face, rather than searched for faces. */
  readonly cropped: boolean
  /** The method's fitted parameters. */
  readonly learned: object
  /** Eigenfaces of the training images, for display only. Set if the method fits none of its own. */
  readonly illustration: FaceSpace | null
  readonly distance: Distance
  readonly gallery: Gallery
  /** The people who were enrolled after training. */
  readonly added: ReadonlySet<string>
  readonly matching: Matching
  readonly calibration: Calibration
}

/** The part of a model that maps a projected vector to a verdict. */
export type Matcher = Pick<
  Model,
  'method' | 'descriptor' | 'distance' | 'gallery' | 'added' | 'matching' | 'calibration'
>

/** Throws unless `value` is a model, naming the likely mistake for callers without types. */
export function checkModel(value: unknown): asserts value is Model {
  const { gallery, model } = Object(value) as { gallery?: unknown; model?: unknown }
  if (gallery instanceof Gallery) return
  const advice =
    value instanceof Promise
      ? 'This is a promise of one: put await before it.'
      : model
        ? 'This result holds one: pass its field "model".'
        : typeof value === 'string'
          ? 'This is text: check the order of the arguments, or read a file with loadModel.'
          : 'Check the order of the arguments. To copy a model, use packModel and unpackModel.'
  throw new InputError(`A model is needed. ${advice}`)
}

export function freezeModel(model: Model): Model {
  for (const part of [model.size, model.learned, model.matching, model.calibration]) Object.freeze(part)
  return Object.freeze(model)
}
