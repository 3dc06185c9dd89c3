/** The tasks that the benchmarks run in the page. */
import { FaceTracker, identifyPhoto, type Model, unpackModel } from 'facespace'

export interface FrameTimes {
  /** One time for each frame. */
  readonly times: number[]
  /** The number of timed frames in which a face was identified, or for face-api embedded. */
  readonly faceCount: number
  readonly threadCount?: number
}

export interface FrameOptions {
  readonly warmUpCount: number
  readonly frameCount: number
}

const FRAME_RATE = 30

const fetchBlob = async (url: string): Promise<Blob> => (await fetch(url)).blob()
const fetchModel = async (url: string): Promise<Model> => unpackModel(await (await fetchBlob(url)).bytes())
const waitForEvent = (target: EventTarget, type: string): Promise<unknown> =>
  new Promise((resolve) => target.addEventListener(type, resolve, { once: true }))

/** Times `countFaces` on consecutive frames of a video element. Seeking is not timed, but reading the pixels is. */
async function timeFrames(
  countFaces: (video: HTMLVideoElement) => Promise<number>,
  { warmUpCount, frameCount }: FrameOptions,
): Promise<FrameTimes> {
  const video = Object.assign(document.createElement('video'), { muted: true, preload: 'auto' })
  video.src = URL.createObjectURL(await fetchBlob('clip.mp4'))
  await waitForEvent(video, 'canplaythrough')
  const times: number[] = []
  let faceCount = 0
  for (let index = 0; index < warmUpCount + frameCount; index++) {
    video.currentTime = (index + 0.5) / FRAME_RATE
    await waitForEvent(video, 'seeked')
    const start = performance.now()
    const count = await countFaces(video)
    if (index < warmUpCount) continue
    times.push(performance.now() - start)
    if (count > 0) faceCount++
  }
  return { times, faceCount }
}

const tasks = {
  async identify(urls: string[]): Promise<{ verdict: string; label: string | null; distance: number }[][]> {
    const model = await fetchModel('lfw.model')
    return Array.fromAsync(urls, async (url) => {
      const faces = await identifyPhoto(model, await fetchBlob(url))
      return faces.map(({ verdict, label, distance }) => ({ verdict, label, distance }))
    })
  },

  async timeTracker(options: FrameOptions): Promise<FrameTimes> {
    const tracker = new FaceTracker(await fetchModel('london.model'))
    return timeFrames(
      async (video) => (await tracker.next(video)).filter(({ label }) => label).length,
      options,
    )
  },

  /** face-api's guide suggests the tiny detector with an `inputSize` of 128 or 160 for webcams. */
  async timeFaceApi(
    options: FrameOptions & { backend: string; inputSize: number; useAllCores: boolean },
  ): Promise<FrameTimes> {
    const url = new URL('face-api/face-api.esm.js', location.href).href
    const faceApi = await import(/* @vite-ignore */ url)
    faceApi.tf.setWasmPaths(new URL('face-api/', location.href).href)
    // TensorFlow.js uses at most half of the cores that the browser reports, whatever `setThreadsCount` is given.
    if (options.useAllCores)
      Object.defineProperty(navigator, 'hardwareConcurrency', { value: 2 * navigator.hardwareConcurrency })
    faceApi.tf.enableProdMode()
    if (!(await faceApi.tf.setBackend(options.backend))) throw new Error(`${options.backend} did not start.`)
    for (const name of ['tinyFaceDetector', 'faceLandmark68Net', 'faceRecognitionNet'])
      await faceApi.nets[name].loadFromUri('face-api/model')
    const detector = new faceApi.TinyFaceDetectorOptions({ inputSize: options.inputSize })
    const result = await timeFrames(
      async (video) =>
        (await faceApi.detectAllFaces(video, detector).withFaceLandmarks().withFaceDescriptors()).length,
      options,
    )
    return { ...result, threadCount: options.backend === 'wasm' ? faceApi.tf.getThreadsCount() : undefined }
  },
}

export type Tasks = typeof tasks

Object.assign(globalThis, { tasks })
