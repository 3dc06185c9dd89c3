import { expect, it } from 'vitest'
import { evaluate, planEvaluation, syntheticFaces } from '../../src/index.ts'

// Some labels are wrong, so that even the best method makes errors that depend on the component count.
const faces = syntheticFaces({ people: 12, pictures: 8, seed: 5, width: 20, height: 24 }).map(
  (face, i, all) => (i % 3 === 0 ? { ...face, label: all[(i + 8) % all.length].label } : face),
)
const plan = planEvaluation(faces, { first: 4 })

it.each([
  { method: 'eigenfaces' },
  { method: 'eigenfaces', drop: 2, distance: 'mahalanobis', match: 'mean' },
  { method: 'eigenfaces', neighbours: 3 },
  { method: 'fisherfaces' },
  { method: 'fisherfaces', shrinkage: 0 },
  { method: 'gradient' },
  { method: 'gradient', match: 'mean' },
  { method: 'gradient', neighbours: 3 },
])('matches the accuracy of a model trained with each number of components: %j', (options) => {
  const evaluateWith = (overrides) => evaluate(plan, { ...options, falseAccept: 1, ...overrides })
  // In one dimension, all cosine distances tie.
  const curve = evaluateWith({ sweep: true }).byComponents.slice(1)
  expect(curve.length).toBeGreaterThan(2)
  expect(curve).toEqual(curve.map(([components]) => [components, evaluateWith({ components }).accuracy]))
})
