import { computeProjections, type Projections } from '../projections/project.ts'
import { getOrCompute, requireFaces } from './context.ts'

export const getProjections = (personCount: number): Projections =>
  getOrCompute(`projections ${personCount}`, () => computeProjections(requireFaces(), personCount))
