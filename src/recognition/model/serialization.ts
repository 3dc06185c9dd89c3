/** Converts a model to and from the bytes of a model file. */
import { InputError } from '../../core/index.ts'
import { isValidSize, type Lighting, LIGHTING_NORMALIZERS, type Size } from '../../image/index.ts'
import { packContainer, unpackContainer } from '../../subspace/index.ts'
import { readCalibration } from '../calibration/calibration.ts'
import { computeThresholds } from '../calibration/thresholds.ts'
import { DISTANCES, Gallery, MATCH_RULES } from '../matching/gallery.ts'
import { readFaceSpace } from '../methods/face-space.ts'
import { isMethodName, METHODS } from '../methods/registry.ts'
import { MAX_FACE_PIXELS } from '../options.ts'
import { assertField, readArray, readChoice, readGroup, readNumber } from './field-readers.ts'
import { checkModel, freezeModel, type Model } from './model.ts'
import { readNormalizedLabels } from './stored-labels.ts'

const KIND = 'faces'

export function packModel(model: Model): Uint8Array {
  checkModel(model)
  const { size, matching, gallery, added, ...rest } = model
  return packContainer(KIND, {
    ...rest,
    ...size,
    ...matching,
    labels: gallery.labels,
    points: gallery.points.data,
    added: [...added],
  })
}

/** The model's arrays are views of `bytes`, so the caller must not modify `bytes` afterwards. */
export function unpackModel(bytes: Uint8Array): Model {
  const fields = unpackContainer(KIND, bytes)
  const { method, width, height, descriptor } = fields
  assertField(typeof method === 'string', 'method')
  if (!isMethodName(method)) {
    throw new InputError(
      `The model uses the method "${method}", which this facespace lacks. Update facespace.`,
    )
  }
  const { size: requiredSize, getFeatureCount, extractFeatures, faceTest, read, getShape } = METHODS[method]
  const size = { width, height } as Size
  assertField(isValidSize(size) && size.width * size.height <= MAX_FACE_PIXELS, 'width or height')
  assertField(
    !requiredSize || (requiredSize.width === width && requiredSize.height === height),
    'width or height',
  )
  const neighbours = readNumber(fields, 'neighbours')
  assertField(Number.isInteger(neighbours) && neighbours > 0, 'neighbours')
  assertField(extractFeatures ? descriptor === null : typeof descriptor === 'string', 'descriptor')
  const { labels, added } = readNormalizedLabels(fields)
  assertField(labels.length > 0 || descriptor !== null, 'labels')

  const learned = read(readGroup(fields, 'learned'), getFeatureCount(size))
  const distance = readChoice(fields, 'distance', DISTANCES)
  const cols = getShape(learned).coordinates
  const data = readArray(fields, 'points', Float32Array, labels.length * cols)
  const model = freezeModel({
    method,
    cropped: readChoice(fields, 'cropped', [true, false]),
    size,
    lighting: readChoice(fields, 'lighting', Object.keys(LIGHTING_NORMALIZERS) as Lighting[]),
    descriptor: descriptor as string | null,
    learned,
    illustration:
      fields.illustration === null ? null : readFaceSpace(fields, 'illustration', size.width * size.height),
    distance,
    gallery: new Gallery({ data, rows: labels.length, cols }, labels, distance),
    added,
    matching: { match: readChoice(fields, 'match', MATCH_RULES), neighbours },
    calibration: readCalibration(readGroup(fields, 'calibration'), faceTest?.edgeCount),
  })
  // Numbers that are each in range can still overflow together.
  const thresholds = MATCH_RULES.flatMap((match) => Object.values(computeThresholds(model, match)))
  assertField(!thresholds.some(Number.isNaN), 'calibration')
  return model
}
