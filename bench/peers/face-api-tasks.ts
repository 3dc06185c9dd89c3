/**
 * Runs the job file that `face-api.ts` wrote, and prints the result as JSON. Timing starts from decoded
 * pixels, after a warm-up. The WebAssembly back end uses SIMD, but TensorFlow.js disables its threads in
 * Node.
 */
import { readFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { dirname, join } from 'node:path'
import * as tf from '@tensorflow/tfjs'
import type * as FaceApi from '@vladmandic/face-api'
import sharp from 'sharp'
import type { Box } from '../../src/face/face.ts'
import type { timing } from '../harness.ts'

const require = createRequire(import.meta.url)
const faceApi: typeof FaceApi = require('@vladmandic/face-api/dist/face-api.node-wasm.js')
const job: { task: keyof Tasks; args: [never]; timing: typeof timing } = JSON.parse(
  readFileSync(process.argv[2], 'utf8'),
)

type Analysis<Result> = (pixels: FaceApi.TNetInput) => PromiseLike<Result>

/** Decodes `file`, and returns a function that runs `analyze` on its pixels. */
async function prepareAnalysis<Result>(
  file: string,
  analyze: Analysis<Result>,
): Promise<() => Promise<Result>> {
  const decoder = sharp(file).rotate().removeAlpha().toColourspace('srgb').raw()
  const { data, info } = await decoder.toBuffer({ resolveWithObject: true })
  return async () => {
    const pixels = tf.tensor3d(new Float32Array(data), [info.height, info.width, 3])
    try {
      return await analyze(pixels as unknown as FaceApi.TNetInput)
    } finally {
      pixels.dispose()
    }
  }
}

async function repeatTimed(work: () => Promise<unknown>, minRuns: number, minMs: number): Promise<number[]> {
  const times: number[] = []
  const end = performance.now() + minMs
  while (times.length < minRuns || performance.now() < end) {
    const start = performance.now()
    await work()
    times.push(performance.now() - start)
  }
  return times
}

/** One result and one time for each file. */
async function analyzeFiles<Result>(
  files: string[],
  analyze: Analysis<Result>,
): Promise<{ results: Result[]; times: number[] }> {
  await repeatTimed(await prepareAnalysis(files[0], analyze), 1, job.timing.warmUpMs)
  const results: Result[] = []
  const times: number[] = []
  for (const file of files) {
    const work = await prepareAnalysis(file, analyze)
    times.push(...(await repeatTimed(async () => results.push(await work()), 1, 0)))
  }
  return { results, times }
}

const getBox = ({ box: { x, y, width, height } }: FaceApi.FaceDetection): Box => ({ x, y, width, height })

type EmbeddedFace = { detection: FaceApi.FaceDetection; descriptor: Float32Array }

const embedAllFaces = (
  pixels: FaceApi.TNetInput,
  options: FaceApi.FaceDetectionOptions,
): Promise<EmbeddedFace[]> =>
  faceApi.detectAllFaces(pixels, options).withFaceLandmarks().withFaceDescriptors().run()

const tasks = {
  /**
   * Runs the tiny detector, landmarks and embedding on a video frame. face-api's default `inputSize` is 416,
   * and its guide suggests 128 or 160 for webcams. The returned `faces` count proves that a face was
   * processed.
   */
  async frame(file: string, inputSize: number = 160): Promise<{ times: number[]; faces: number }> {
    const options = new faceApi.TinyFaceDetectorOptions({ inputSize })
    const work = await prepareAnalysis(file, (pixels) => embedAllFaces(pixels, options))
    const { warmUpMs, minRuns, measureMs } = job.timing
    await repeatTimed(work, 1, warmUpMs)
    return { times: await repeatTimed(work, minRuns, measureMs), faces: (await work()).length }
  },

  /** The boxes that the SSD detector finds in each photo. */
  detect(files: string[], minConfidence: number = 0.5): Promise<{ results: Box[][]; times: number[] }> {
    const options = new faceApi.SsdMobilenetv1Options({ minConfidence })
    return analyzeFiles(files, async (pixels) =>
      (await faceApi.detectAllFaces(pixels, options).run()).map(getBox),
    )
  },

  /**
   * Every face of each photo with its embedding, which face-api matches unnormalized, at a Euclidean distance
   * below 0.6.
   */
  describe(
    files: string[],
    detector: 'ssd' | 'tiny' = 'ssd',
  ): Promise<{ results: { box: Box; vector: number[] }[][]; times: number[] }> {
    const options =
      detector === 'ssd'
        ? new faceApi.SsdMobilenetv1Options()
        : new faceApi.TinyFaceDetectorOptions({ inputSize: 224, scoreThreshold: 0.3 })
    return analyzeFiles(files, async (pixels) =>
      (await embedAllFaces(pixels, options)).map((face) => ({
        box: getBox(face.detection),
        vector: [...face.descriptor],
      })),
    )
  },
}

export type Tasks = typeof tasks

tf.enableProdMode()
if (!(await tf.setBackend('wasm'))) throw new Error("TensorFlow.js's WebAssembly back end did not start.")
const weights = join(dirname(require.resolve('@vladmandic/face-api/package.json')), 'model')
const { tinyFaceDetector, ssdMobilenetv1, faceLandmark68Net, faceRecognitionNet } = faceApi.nets
for (const net of [tinyFaceDetector, ssdMobilenetv1, faceLandmark68Net, faceRecognitionNet]) {
  await net.loadFromDisk(weights)
}
console.log(JSON.stringify({ version: faceApi.version, result: await tasks[job.task](...job.args) }))
