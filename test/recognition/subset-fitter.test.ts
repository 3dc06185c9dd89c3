import * as fc from 'fast-check'
import { expect, it } from 'vitest'
import { Gallery, syntheticFaces } from '../../src/index.ts'
import { selectRows } from '../../src/linalg/row-operations.ts'
import { extractFeatures } from '../../src/recognition/face.ts'
import { METHODS } from '../../src/recognition/methods/registry.ts'
import { resolveTrainOptions } from '../../src/recognition/options.ts'
import { resolveFeatureSettings, resolveFitSettings } from '../../src/recognition/train.ts'
import { computeSpanCoordinates } from '../../src/subspace/span-coordinates.ts'
import { buildMatrix, dot, expectClose, gaussianMatrix, getRunOptions } from '../support/matrices.ts'

it('preserves every dot product in a Gram basis whose size is the rank', async () => {
  const side = fc.integer({ min: 1, max: 40 })
  const checkDotProducts = (distinct, cols, copies) => {
    const source = gaussianMatrix(distinct, cols, 1)
    const x = buildMatrix(distinct * copies, cols, (i, j) => source.get(i % distinct, j))
    const coordinates = computeSpanCoordinates(x, new Float64Array(cols))
    const computeGram = (m) => buildMatrix(m.rows, m.rows, (i, j) => dot(m.row(i), m.row(j)))
    expect(coordinates.cols).toBe(Math.min(distinct, cols))
    expectClose(computeGram(coordinates), computeGram(x), 1e-6)
  }
  await fc.assert(
    fc.property(side, side, fc.integer({ min: 1, max: 2 }), checkDotProducts),
    getRunOptions(20),
  )
})

const synthetic = syntheticFaces({ people: 8, pictures: 6, seed: 2, width: 23, height: 28 })
const faces = [...synthetic, synthetic[0]]
const trainingIndices = [...faces.keys()].filter((index) => index % 6 < 4 && index % 48 < 42)
const labels = trainingIndices.map((index) => faces[index].label)

it.each([
  { method: 'eigenfaces' },
  { method: 'eigenfaces', drop: 2, distance: 'mahalanobis', components: 10 },
  { method: 'eigenfaces', size: { width: 6, height: 7 } },
  { method: 'fisherfaces' },
  { method: 'gradient' },
])('equals a fit to the subset alone, for any number of components: %j', (options) => {
  const settings = resolveFitSettings(resolveTrainOptions(options), labels)
  const method = METHODS[options.method]
  const vectors = extractFeatures(
    resolveFeatureSettings(settings, faces),
    faces.map(({ picture }) => picture),
  )
  const projectSubset = method.createSubsetFitter(vectors)(trainingIndices, labels, settings)
  const computeDistances = (project) =>
    new Gallery(project(trainingIndices).points, labels, settings.distance)
      .search(project([...faces.keys()]).points, 'nearest')
      .flatMap((search) => [...search.getDistances()])

  for (const components of [undefined, 3]) {
    const truncatedSettings = { ...settings, components: components ?? settings.components }
    const fitted = method.fit({ vectors: selectRows(vectors, trainingIndices), labels }, truncatedSettings)
    const project = (indices) => method.project(fitted, selectRows(vectors, indices))
    const expected = computeDistances(project)
    const largest = Math.max(...expected)
    const normalize = (values) => values.map((value) => value / largest)
    expectClose(
      normalize(computeDistances((indices) => projectSubset(indices, components))),
      normalize(expected),
      2e-3,
    )
    if (!components) expectClose(projectSubset([4, 45]).residuals, project([4, 45]).residuals, 0.02)
  }
})
