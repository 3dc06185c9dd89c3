/** Removes people and single images from a gallery, without retraining. */
import { InputError, normalizeLabel } from '../core/index.ts'
import type { FaceInput } from '../face/index.ts'
import { groupIndicesByLabel, selectRows } from '../linalg/index.ts'
import type { Calibration, RuleCalibration } from './calibration/calibration.ts'
import { calibrateLeaveOneOut } from './calibration/leave-one-out.ts'
import { extractFeatures } from './face.ts'
import { findEnrolledImages } from './matching/duplicate-images.ts'
import { Gallery } from './matching/gallery.ts'
import { METHODS } from './methods/registry.ts'
import { checkModel, freezeModel, type Model } from './model/model.ts'

/** A steepness high enough to make the threshold independent of the rate. */
const STEP_STEEPNESS = 1000

/**
 * Whether the face space was fitted to this person's images, so that only retraining removes all trace of
 * them.
 */
export const isInTrainingSet = (model: Model, label: string): boolean =>
  model.descriptor === null && model.gallery.people.includes(label) && !model.added.has(label)

/** The normalized `label`. Throws if nobody in the model has it. */
function requirePerson(model: Model, label: string): string {
  checkModel(model)
  const { gallery } = model
  const person = normalizeLabel(String(label))
  if (gallery.indexOf(person) >= 0) return person
  const similarLabel = gallery.people.find((other) => other.toLowerCase() === person.toLowerCase())
  throw new InputError(
    `The model has nobody called "${person}". ${similarLabel ? `Did you mean "${similarLabel}"?` : 'Inspect it to see who is there.'}`,
  )
}

/** The gallery rows of `label` that hold one of `faces`. */
export function findEnrolledRows(model: Model, label: string, faces: readonly FaceInput[]): number[] {
  const person = requirePerson(model, label)
  if (faces.length === 0) return []
  const { points } = METHODS[model.method].project(model.learned, extractFeatures(model, faces))
  return findEnrolledImages(model.gallery, points, person).flat()
}

/**
 * Returns a model without this person's label and feature vectors. See `isInTrainingSet` for what may remain.
 */
export function forget(model: Model, label: string): Model {
  const person = requirePerson(model, label)
  return forgetRows(model, person, groupIndicesByLabel(model.gallery.labels).get(person)!)
}

/** Returns a model without these gallery `rows` of one person, who is removed if they have no other. */
export function forgetRows(model: Model, personLabel: string, rows: readonly number[]): Model {
  const label = requirePerson(model, personLabel)
  const { gallery, distance } = model
  const removedRows = new Set(rows)
  const keptIndices = [...gallery.labels.keys()].filter((index) => !removedRows.has(index))
  if (keptIndices.length === 0 && model.descriptor === null) {
    throw new InputError(`"${label}" is the only person in the model. Delete the model instead.`)
  }
  const remaining = new Gallery(
    selectRows(gallery.points, keptIndices),
    keptIndices.map((index) => gallery.labels[index]),
    distance,
  )
  const isPersonRemoved = remaining.indexOf(label) < 0
  const calibration =
    model.descriptor !== null
      ? calibrateLeaveOneOut(remaining, model.descriptor, model.calibration.falseAccept)
      : isPersonRemoved && isInTrainingSet(model, label)
        ? tightenToExclude(model, label, remaining)
        : model.calibration
  const added = new Set([...model.added].filter((other) => remaining.indexOf(other) >= 0))
  return freezeModel({ ...model, gallery: remaining, added, calibration })
}

/**
 * A small face space accepts people by their residual, which stays low for a removed person. So the threshold
 * is lowered to half the distance from the `remaining` gallery to that person's nearest image.
 */
function tightenToExclude(
  { calibration, gallery, distance }: Model,
  label: string,
  remaining: Gallery,
): Calibration {
  if (calibration.ownLimit === Infinity || calibration.falseAccept === 1) return calibration
  const points = selectRows(gallery.points, groupIndicesByLabel(gallery.labels).get(label)!)
  const limitRule = (match: 'nearest' | 'mean'): RuleCalibration => {
    const gap = remaining
      .search(points, match)
      .reduce((min, search) => Math.min(min, search.rank(1, 1)[0].distance), Infinity)
    // The cosine distance grows as the square of the angle.
    const threshold = Math.min(
      calibration[match].trained?.distance ?? Infinity,
      gap / (distance === 'cosine' ? 4 : 2),
    )
    return {
      ...calibration[match],
      trained: { distance: threshold, rate: 1, steepness: STEP_STEEPNESS, bend: 0 },
    }
  }
  return { ...calibration, nearest: limitRule('nearest'), mean: limitRule('mean') }
}
