/**
 * Espressif's two networks, which were trained with ArcFace's alignment. Their score profiles were measured on the
 * even-indexed people of LFW and the London set. `maxDistance` is near the 1% rate of NUAA's more uniform population.
 */
import { ARCFACE_PROFILE } from './arcface.ts'
import type { EmbeddingNetwork } from './embedding-model.ts'

const COMMON_PROFILE = {
  input: { ...ARCFACE_PROFILE.input, channelOrder: 'bgr' },
  template: ARCFACE_PROFILE.template,
  // These networks place underexposed faces of different people close together.
  minHighlightLevel: 160,
  mirror: false,
  averagingGain: 0.04,
  // Impostors are nearly orthogonal everywhere, so there are no dense regions to correct for.
  cohort: { strength: 0, minFactor: 1, clusteringExponent: 1 },
  falseMergeRate: 0.004,
  verificationScale: { prior: 0.9, max: 1.03 },
  minRunnerUpRatio: 1.1,
} as const

export const MBF: EmbeddingNetwork = {
  id: 'espressif-mbf@1',
  dimensions: 512,
  fileName: 'mbf',
  profile: {
    ...COMMON_PROFILE,
    impostorDistribution: { distance: 0.705, rate: 1e-4, steepness: 34, bend: 0, maxDistance: 0.68 },
    genuineDistribution: { median: 0.35, steepness: 6.5 },
    sessionDistance: 0.44,
  },
}

export const MFN: EmbeddingNetwork = {
  id: 'espressif-mfn@1',
  dimensions: 512,
  fileName: 'mfn',
  profile: {
    ...COMMON_PROFILE,
    impostorDistribution: { distance: 0.595, rate: 1e-4, steepness: 24, bend: 0, maxDistance: 0.6 },
    genuineDistribution: { median: 0.29, steepness: 6 },
    sessionDistance: 0.38,
  },
}
