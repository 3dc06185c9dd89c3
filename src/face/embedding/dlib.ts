import type { EmbeddingNetwork } from './embedding-model.ts'

/** dlib's ResNet. */
export const DLIB_RESNET: EmbeddingNetwork = {
  id: 'dlib-resnet@1',
  dimensions: 128,
  fileName: 'descriptor',
  profile: {
    // The converter folds mean subtraction and scaling into the first convolution.
    input: { layout: 'nhwc', channelOrder: 'rgb', mean: 0, scale: 1 },
    // The eye corners, nose base and mouth corners of dlib's mean face, with 25% padding as in training, then scaled
    // up by 6% and moved up by 2.5 pixels. That adjustment for mesh points was tuned on LFW's first two folds.
    template: {
      width: 150,
      height: 150,
      points: [
        { mesh: [33], x: 36, y: 43.2 },
        { mesh: [133], x: 58.5, y: 44.9 },
        { mesh: [362], x: 91.5, y: 44.9 },
        { mesh: [263], x: 114, y: 43.2 },
        { mesh: [2], x: 75, y: 86.9 },
        { mesh: [61], x: 50, y: 103 },
        { mesh: [291], x: 100, y: 103 },
      ],
    },
    mirror: true,
    // The stricter of the fits to LFW and to the London set, whose studio portraits have smaller impostor distances.
    impostorDistribution: { distance: 0.061, rate: 1e-3, steepness: 10, bend: 0 },
    // Fitted to LFW, whose people are mostly light-skinned men in news photos. Other people and cameras will differ.
    genuineDistribution: { median: 0.034, steepness: 4.8 },
    sessionDistance: 0.035,
    averagingGain: 0.19,
    cohort: { strength: 0.3, minFactor: 0.85, clusteringExponent: 0.75 },
    falseMergeRate: 0.16,
    // A new site starts strict, because some populations have much smaller impostor distances.
    verificationScale: { prior: 0.8, max: 1.24 },
    minRunnerUpRatio: 1.15,
  },
}
