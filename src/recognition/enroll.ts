/** Adds people to a gallery, without retraining. Thresholds follow the gallery size. */
import { InputError, normalizeLabel } from '../core/index.ts'
import { type Dense, selectRows } from '../linalg/index.ts'
import { updateCalibration } from './calibration/leave-one-out.ts'
import { computeThresholds } from './calibration/thresholds.ts'
import { checkFaces, extractFeatures, type LabelledFace } from './face.ts'
import { projectVectors } from './identify.ts'
import { findNewImages } from './matching/duplicate-images.ts'
import { Gallery } from './matching/gallery.ts'
import { checkModel, freezeModel, type Model } from './model/model.ts'

/** Returns a model whose gallery also has `faces`, which may be of new or already enrolled people. */
export function enroll(model: Model, faces: readonly LabelledFace[]): Model {
  checkModel(model)
  checkFaces(faces, 'enrol')
  return enrollVectors(model, extractFeatures(model, faces), faces)
}

/** Enrolls feature `vectors`, one per row, under the labels of `faces`. An image that its label already has is skipped. */
export function enrollVectors(
  model: Model,
  vectors: Dense<Uint8Array>,
  faces: readonly Pick<LabelledFace, 'label' | 'name'>[],
): Model {
  const { gallery, distance } = model
  const thresholds = computeThresholds(model)
  const enrolledLabels = new Set(gallery.people)
  const faceLabels = faces.map((face) => normalizeLabel(face.label))
  const newLabels = faceLabels.filter((label) => !enrolledLabels.has(label))
  if (newLabels.length > 0 && thresholds.added === 0) {
    throw new InputError(
      `This ${model.method} model was trained on too few people to tell a new one from a stranger. Train again with "${newLabels[0]}" included, or use the method gradient.`,
    )
  }
  const { points, faceDistances } = projectVectors(model, vectors)
  const nonFaceIndex = faceDistances.findIndex((faceDistance) => faceDistance > thresholds.maxResidual)
  if (nonFaceIndex >= 0) {
    throw new InputError(
      `${faces[nonFaceIndex].name ?? `Picture ${nonFaceIndex + 1}`} is too far from face space to be a face. Crop it as the training pictures were, or leave it out.`,
    )
  }
  const newRows = findNewImages(gallery, points, faceLabels)
  if (newRows.length === 0) return model
  const labels = [...gallery.labels, ...newRows.map((row) => faceLabels[row])]
  const data = new Float32Array(labels.length * points.cols)
  data.set(gallery.points.data)
  data.set(selectRows(points, newRows).data, gallery.points.data.length)
  const enlarged = new Gallery({ data, rows: labels.length, cols: points.cols }, labels, distance)
  const { descriptor, calibration } = model
  return freezeModel({
    ...model,
    gallery: enlarged,
    added: new Set([...model.added, ...newLabels]),
    calibration: descriptor === null ? calibration : updateCalibration(calibration, enlarged, descriptor),
  })
}
