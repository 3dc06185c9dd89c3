/**
 * A pretrained network's embedding, normalized to unit length. Nothing is fitted: centering, whitening and
 * LDA on a user's gallery all measured worse than the unchanged embedding.
 */
import { dequantizeEmbeddings } from '../../face/index.ts'
import { Matrix } from '../../linalg/index.ts'
import { assertField, readNumber } from '../model/field-readers.ts'
import type { Method } from './method.ts'

export interface NeuralParameters {
  readonly dimensions: number
}

export const neural: Method<NeuralParameters> = {
  options: [],
  size: { width: 40, height: 48 },
  getDefaultDistance: () => 'cosine',
  getDefaultMatchRule: () => 'mean',
  getFeatureCount: () => 0,

  fit: ({ vectors }) => ({ dimensions: vectors.cols }),

  // Residuals are 0, since the detector has already confirmed the face.
  project: (_, vectors) => ({
    points: new Matrix(vectors.rows, vectors.cols, new Float64Array(dequantizeEmbeddings(vectors).data)),
    residuals: new Float64Array(vectors.rows),
  }),

  getShape: ({ dimensions }) => ({ components: dimensions, coordinates: dimensions }),

  read(fields) {
    const dimensions = readNumber(fields, 'dimensions')
    assertField(Number.isInteger(dimensions) && dimensions > 0, 'dimensions')
    return { dimensions }
  },
}
