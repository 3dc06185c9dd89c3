/** Exports a model's arrays for NumPy. */
import { encodeNpz, type NamedArray } from '../datasets/index.ts'
import { dequantizeDirections, Matrix, scaleColumns } from '../linalg/index.ts'
import { writeOutput } from '../platform/node/index.ts'
import {
  checkModel,
  type EigenfacesParameters,
  type FisherfacesParameters,
  getFaceSpace,
  type Model,
} from '../recognition/index.ts'

const toNamedArray = ({ data, rows, cols }: Matrix | Model['gallery']['points']): NamedArray => ({
  data,
  shape: [rows, cols],
})

function getFaceSpaceArrays(model: Model): Record<string, NamedArray> {
  const { mean, projection, variances, totalVariance } = getFaceSpace(model)
  return {
    image_shape: { data: Int32Array.of(model.size.height, model.size.width), shape: [2] },
    mean: { data: mean, shape: [mean.length] },
    eigenfaces: toNamedArray(dequantizeDirections(projection)),
    variances: { data: variances, shape: [variances.length] },
    total_variance: { data: Float64Array.of(totalVariance), shape: [] },
  }
}

/** The arrays that are particular to the method: its weights, or else the vectors that it matches. */
function getMethodArrays({ method, learned, gallery: { points } }: Model): Record<string, NamedArray> {
  if (method === 'eigenfaces') {
    // The gallery holds the weights multiplied by the factors of the distance.
    const divisors = (learned as EigenfacesParameters).factors.map((factor) => 1 / factor)
    return {
      weights: toNamedArray(
        scaleColumns(new Matrix(points.rows, points.cols, Float64Array.from(points.data)), 0, divisors),
      ),
    }
  }
  if (method !== 'fisherfaces') return { points: toNamedArray(points) }
  const fisherfaces = dequantizeDirections((learned as FisherfacesParameters).fisherfaces)
  return { fisherfaces: toNamedArray(fisherfaces), weights: toNamedArray(points) }
}

/** Writes the mean face, the eigenfaces, and each enrolled image's label and weights to a NumPy .npz file. */
export async function exportModel(path: string, model: Model): Promise<void> {
  checkModel(model)
  const { labels } = model.gallery
  const archive = await encodeNpz({
    // The first entry identifies the file as an export.
    facespace_method: { data: [model.method], shape: [] },
    labels: { data: labels, shape: [labels.length] },
    ...(model.descriptor === null && getFaceSpaceArrays(model)),
    ...getMethodArrays(model),
  })
  await writeOutput(path, 'arrays', archive)
}
