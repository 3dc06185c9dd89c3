/** Photo files through the command and in bulk, against face-api or the inference time alone. */
import { readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { availableParallelism } from 'node:os'
import { basename, dirname, join, resolve } from 'node:path'
import sharp from 'sharp'
import { runNetwork } from '../../src/face/runtime.ts'
import { nodeRuntime } from '../../src/platform/node/inference-runtime.ts'
import { cliPath, facespace } from '../built.ts'
import { getDatasetPath } from '../data.ts'
import {
  type Contenders,
  getScratchPath,
  measureAdaptively,
  measureAsync,
  measureOnce,
  runProgram,
  type Suite,
} from '../harness.ts'
import { options } from '../options.ts'
import { runFaceApiTask } from '../peers/face-api.ts'
import { computeMedian } from '../report.ts'

const PHONE_PHOTO_SIZE = { width: 4032, height: 3024 }
const runCli = (...args: string[]): string => runProgram(process.execPath, cliPath, ...args)

function listPortraits(expression: 'neutral' | 'smiling', count: number): string[] {
  const people = readdirSync(getDatasetPath('london')).filter((name) => /^\d+$/.test(name))
  return people.slice(0, count).map((person) => join(getDatasetPath('london'), person, `${expression}.jpg`))
}

const getLabel = (file: string): string => basename(dirname(file))

let savedModel: Promise<string> | undefined

/** The path of a model of 24 people. */
function getModelFile(): Promise<string> {
  const photos = listPortraits('neutral', 24).map((photo) => ({ label: getLabel(photo), photo }))
  return (savedModel ??= facespace.trainOnPhotos(photos).then(async ({ model }) => {
    await facespace.saveModel(getScratchPath('london.model'), model)
    return getScratchPath('london.model')
  }))
}

const INPUT_SIDES = { 'blazeface-short': 128, 'blazeface-full': 192, 'face-mesh': 192, descriptor: 150 }
type NetworkName = keyof typeof INPUT_SIDES

/** The total inference time of `runs[name]` runs of each network, without pre- or postprocessing. */
async function measureInferenceMs(runs: Partial<Record<NetworkName, number>>): Promise<number> {
  let total = 0
  for (const [name, count] of Object.entries(runs) as [NetworkName, number][]) {
    const size = { width: INPUT_SIDES[name], height: INPUT_SIDES[name] }
    const input = new Float32Array(3 * size.width * size.height).fill(0.5)
    total +=
      count * computeMedian((await measureAsync(() => runNetwork(nodeRuntime, name, input, size))).times)
  }
  return total
}

/** Takes the path of `assets/`. ONNX Runtime's telemetry is on unless it is disabled before loading. */
const OPEN_NETWORKS = `process.env.ORT_DISABLE_TELEMETRY = '1'
  require('sharp')
  const { InferenceSession } = require(process.argv[1] + 'onnxruntime/dist/index.js')
  for (const name of ${JSON.stringify(Object.keys(INPUT_SIDES))})
    InferenceSession.create(process.argv[1] + 'networks/' + name + '.onnx', { intraOpNumThreads: 1 })`

const FACE_API_PROGRAM = `const faceApi = require('@vladmandic/face-api/dist/face-api.node-wasm.js')
  ;(async () => {
    await faceApi.tf.setBackend('wasm')
    for (const net of ['ssdMobilenetv1', 'faceLandmark68Net', 'faceRecognitionNet'])
      await faceApi.nets[net].loadFromDisk('node_modules/@vladmandic/face-api/model')
    const { data, info } = await require('sharp')(process.argv[1]).raw().toBuffer({ resolveWithObject: true })
    const pixels = faceApi.tf.tensor3d(new Float32Array(data), [info.height, info.width, 3])
    await faceApi.detectAllFaces(pixels).withFaceLandmarks().withFaceDescriptors()
  })()`

async function createStartupContenders(): Promise<Contenders> {
  const [model, [photo], [other]] = [
    await getModelFile(),
    listPortraits('smiling', 1),
    listPortraits('neutral', 1),
  ]
  const assetsDirectory = join(dirname(cliPath), '../assets/')
  return {
    'facespace identify': () => measureAdaptively(() => runCli('identify', model, photo)),
    'facespace verify': () => measureAdaptively(() => runCli('verify', photo, other)),
    'facespace detect': () => measureAdaptively(() => runCli('detect', photo)),
    'Floor: start Node, load sharp and open the networks': () =>
      measureAdaptively(() => runProgram(process.execPath, '-e', OPEN_NETWORKS, assetsDirectory)),
    'face-api, SSD, in a script': () =>
      measureAdaptively(() => runProgram(process.execPath, '-e', FACE_API_PROGRAM, photo)),
  }
}

/** Composes a phone-sized photo of `faces`, with sensor noise so that it decodes as slowly as a real one. */
async function createPhonePhotoContenders(
  faces: { side: number; left: number; top: number }[],
): Promise<Contenders> {
  const [file, sources] = [getScratchPath('phone.jpg'), listPortraits('smiling', faces.length)]
  const layers = await Promise.all(
    faces.map(async ({ side, ...position }, i) => ({
      input: await sharp(sources[i]).resize(side).toBuffer(),
      ...position,
    })),
  )
  const background = { channels: 3, background: 'grey' } as const
  const noise = { ...background, width: 512, height: 512, noise: { type: 'gaussian', sigma: 6 } } as const
  await sharp({ create: { ...background, ...PHONE_PHOTO_SIZE } })
    .composite([...layers, { input: { create: noise }, tile: true, blend: 'overlay' }])
    .jpeg({ quality: 90 })
    .toFile(file)
  const model = await facespace.loadModel(await getModelFile())
  const decode = (): Promise<unknown> => sharp(readFileSync(file)).raw().toBuffer()
  return {
    async 'facespace, identifyPhoto'() {
      const known = (await facespace.identifyPhoto(model, file)).filter(({ label }) => label !== null)
      return {
        ...(await measureAsync(() => facespace.identifyPhoto(model, file))),
        note: `${known.length} known`,
      }
    },
    async 'Floor: decoding, and the networks alone'() {
      const networks = await measureInferenceMs({
        'blazeface-full': 48,
        'face-mesh': faces.length,
        descriptor: 2 * faces.length,
      })
      const times = (await measureAsync(decode)).times.map((time) => time + networks)
      return { times, note: 'one detection pass, close enough for faces a hundredth of its width' }
    },
    'face-api, SSD'() {
      const { times, results } = runFaceApiTask('describe', [file])
      return { times, note: `${results[0].length} described, from decoded pixels` }
    },
  }
}

async function createDirectoryContenders(count: number): Promise<Contenders> {
  const files = (await facespace.findPictures([resolve(getDatasetPath('lfw'))])).slice(0, count)
  const [list, model] = [getScratchPath('photos.csv'), getScratchPath('photos.model')]
  writeFileSync(list, files.map((file) => `${file};${getLabel(file)}\n`).join(''))
  const createCommandContender =
    (...args: string[]) =>
    () =>
      measureOnce(() => runCli(...args))
  return {
    'facespace train': createCommandContender('train', list, '-o', model),
    // Enrolling thousands of photos of one person is not a realistic workload.
    ...(count <= 100 && {
      'facespace enroll': createCommandContender('enroll', model, 'Everyone', ...files),
    }),
    'facespace evaluate': createCommandContender('evaluate', list, '--folds', '2'),
    'facespace album': createCommandContender('album', ...files),
    async 'Floor: the networks alone, on every core'() {
      const msPerPhoto = await measureInferenceMs({
        'blazeface-short': 1,
        'blazeface-full': 1,
        'face-mesh': 1,
        descriptor: 2,
      })
      return { times: [(files.length * msPerPhoto) / availableParallelism()], note: 'for one face a photo' }
    },
  }
}

const LARGE_PHOTO_COUNT = options.quick ? 1000 : 3000

export const photoFilesSuite: Suite = {
  'from start to the verdict on one photo': createStartupContenders,
  'a 12 megapixel portrait': () => createPhonePhotoContenders([{ side: 3000, left: 500, top: 0 }]),
  'a 12 megapixel group of 24': () =>
    createPhonePhotoContenders(
      Array.from({ length: 24 }, (_, i) => ({
        side: 300 + 8 * i,
        left: 40 + (i % 8) * 490,
        top: 600 * (1 + (i >> 3)),
      })),
    ),
  '100 LFW photos': () => createDirectoryContenders(100),
  [`${LARGE_PHOTO_COUNT} LFW photos`]: () => createDirectoryContenders(LARGE_PHOTO_COUNT),
}
