/** Detection and recognition in photos and video frames, against face-api. */
import { existsSync, readdirSync } from 'node:fs'
import { join } from 'node:path'
import sharp from 'sharp'
import { readFddb } from '../accuracy/fddb.ts'
import { facespace } from '../built.ts'
import { getDatasetPath } from '../data.ts'
import { type Contenders, getScratchPath, MissingDependencyError, type Suite, timing } from '../harness.ts'
import { options } from '../options.ts'
import { runPythonTask } from '../peers.ts'
import { runFaceApiTask } from '../peers/face-api.ts'

async function measureMs(work: () => Promise<unknown>): Promise<number> {
  const start = performance.now()
  await work()
  return performance.now() - start
}

async function createFrameContenders(): Promise<Contenders> {
  const directory = getDatasetPath('london')
  const people = readdirSync(directory).filter((name) => /^\d+$/.test(name))
  const file = getScratchPath('frame.png')
  await sharp(join(directory, people[0], 'smiling.jpg'))
    .resize(640, 480)
    .toFile(file)
  const { model } = await facespace.trainOnPhotos(
    people.map((label) => ({ label, photo: join(directory, label, 'neutral.jpg') })),
  )
  const image = await facespace.readPicture(file)
  const jpeg = await sharp(file).jpeg().toBuffer()
  const measure = async (
    work: () => Promise<{ verdict: string }[]>,
  ): Promise<{ times: number[]; note: string }> => {
    const times: number[] = []
    for (const end = performance.now() + timing.warmUpMs; performance.now() < end;) await work()
    for (const end = performance.now() + timing.measureMs; performance.now() < end;)
      times.push(await measureMs(work))
    return { times, note: (await work()).map(({ verdict }) => verdict).join(', ') }
  }
  const tracker = new facespace.FaceTracker(model)
  const createFaceApiContender = (size: number) => () => {
    const { times, faces } = runFaceApiTask('frame', file, size)
    return { times, note: `${faces} described, not matched` }
  }
  return {
    'facespace, FaceTracker': () => measure(() => tracker.next(image)),
    'facespace, identifyPhoto': () => measure(() => facespace.identifyPhoto(model, image)),
    'facespace, identifyPhoto from JPEG bytes': () => measure(() => facespace.identifyPhoto(model, jpeg)),
    'face-api, tiny detector at 160': createFaceApiContender(160),
    'face-api, tiny detector at its default 416': createFaceApiContender(416),
  }
}

async function createFddbContenders(): Promise<Contenders> {
  const files = readFddb(getDatasetPath('fddb'))
    .map(({ file }) => file)
    .filter((_, i) => i % (options.quick ? 10 : 3) === 0)
  const formatNote = (times: number[]): string =>
    `mean ${(times.reduce((a, b) => a + b) / times.length).toFixed(1)} ms`
  return {
    async facespace() {
      const times: number[] = []
      await facespace.detectFaces(await facespace.readPicture(files[0]))
      for (const file of files) {
        const image = await facespace.readPicture(file)
        times.push(await measureMs(() => facespace.detectFaces(image)))
      }
      return { times, note: formatNote(times) }
    },
    'OpenCV YuNet, one pass': () => {
      const network = join(options.data, '../models/yunet/yunet_s_dynamic.onnx')
      if (!existsSync(network))
        throw new MissingDependencyError(`YuNet for OpenCV: save the publisher's file as ${network}.`)
      const noMatrix = { data: new Uint8Array(), rows: 0, cols: 0 }
      const { times } = runPythonTask<{ times: number[] }>(
        'OpenCV',
        'with_opencv.detect_faces',
        noMatrix,
        network,
        files,
      )
      return { times, note: `${formatNote(times)}; five landmarks, and no mesh` }
    },
    'face-api, SSD': () => {
      const { times } = runFaceApiTask('detect', files)
      return { times, note: formatNote(times) }
    },
  }
}

export const photosSuite: Suite = {
  'a 640×480 frame with one near face, from pixels to verdict': createFrameContenders,
  'an FDDB photo, searched for small faces too': createFddbContenders,
}
