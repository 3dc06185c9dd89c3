/** Search, calibration, saving and loading, on synthetic embeddings. */
import { readFile, writeFile } from 'node:fs/promises'
import { createSeededRandom, sampleGaussian } from '../../src/core/random.ts'
import type { LabelledFace } from '../../src/recognition/face.ts'
import { facespace } from '../built.ts'
import {
  type Contenders,
  getScratchPath,
  measureAsync,
  measureOnce,
  measureSync,
  type Suite,
} from '../harness.ts'

const THUMBNAIL = { width: 1, height: 1, channels: 1, data: new Uint8Array(1) } as const

/**
 * Imitates the built-in network's embeddings: a large common component, and genuine distances below impostor
 * distances.
 */
function generateEmbeddedFaces(count: number, personCount: number): LabelledFace[] {
  const random = createSeededRandom(1)
  const addNoise = (center: Float32Array, spread: number): Float32Array =>
    center.map((value) => value + spread * sampleGaussian(random))
  const common = new Float32Array(128).fill(1)
  const centers = Array.from({ length: personCount }, () => addNoise(common, 0.4))
  return Array.from({ length: count }, (_, i) => ({
    label: `person ${i % personCount}`,
    picture: THUMBNAIL,
    embedding: addNoise(centers[i % personCount], 0.12 + 0.12 * random()),
    embeddingModel: facespace.bundledEmbeddingModel.id,
  }))
}

async function createSearchContenders(): Promise<Contenders> {
  const faces = generateEmbeddedFaces(100_000, 100_000)
  const model = facespace.train(faces, { method: 'neural' })
  let next = 0
  return {
    facespace: () => measureSync(() => facespace.identify(model, faces[next++ % faces.length])),
  }
}

async function createTrainingContenders(count: number): Promise<Contenders> {
  const faces = generateEmbeddedFaces(count, count / 2)
  return { facespace: () => measureOnce(() => facespace.train(faces, { method: 'neural' })) }
}

async function createStorageContenders(): Promise<Contenders> {
  const faces = generateEmbeddedFaces(100_000, 100_000)
  const [model, file] = [facespace.train(faces, { method: 'neural' }), getScratchPath('large.model')]
  const bytes = facespace.packModel(model)
  return {
    'facespace, saveModel': () => measureAsync(() => facespace.saveModel(file, model)),
    'facespace, loadModel': () => measureAsync(() => facespace.loadModel(file)),
    'facespace, loadModel and the first verdict': () =>
      measureAsync(async () => facespace.identify(await facespace.loadModel(file), faces[0])),
    'Floor: writing as many bytes': () => measureAsync(() => writeFile(file, bytes, { flush: true })),
    'Floor: reading them': () => measureAsync(() => readFile(file)),
  }
}

export const templatesSuite: Suite = {
  'an exact search of 100,000': createSearchContenders,
  'training on 10,000, with thresholds': () => createTrainingContenders(10_000),
  'training on 100,000, with thresholds': () => createTrainingContenders(100_000),
  'saving and loading 100,000': createStorageContenders,
}
