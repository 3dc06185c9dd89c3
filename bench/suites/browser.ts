/** A video frame in Chromium, against each back end of face-api. */
import { cpSync, existsSync, globSync, readdirSync } from 'node:fs'
import { basename, join } from 'node:path'
import type { FrameOptions, FrameTimes } from '../browser/app/main.ts'
import { getSiteDirectory, runPageTask } from '../browser/vite-app.ts'
import { facespace } from '../built.ts'
import { getDatasetPath } from '../data.ts'
import { type Contenders, getScratchPath, type Measurement, runProgram, type Suite } from '../harness.ts'
import { options } from '../options.ts'

const MODULES = join(import.meta.dirname, '../../node_modules')
/** The tracker's work varies from frame to frame, so each time is the mean over a block of this many frames. */
const BLOCK_LENGTH = 12
const FRAMES: FrameOptions = { warmUpCount: BLOCK_LENGTH, frameCount: (options.quick ? 3 : 5) * BLOCK_LENGTH }
/** For the back ends that take about a second for a frame on a machine with no GPU. */
const FEW_FRAMES: FrameOptions = { warmUpCount: 1, frameCount: 2 }

function summarizeFrames({ times, faceCount, threadCount }: FrameTimes, outcome: string): Measurement {
  const blocks = Array.from({ length: Math.ceil(times.length / BLOCK_LENGTH) }, (_, index) =>
    times.slice(index * BLOCK_LENGTH, (index + 1) * BLOCK_LENGTH),
  )
  return {
    times: blocks.map((block) => block.reduce((a, b) => a + b) / block.length),
    note: `${outcome} in ${faceCount} of ${times.length} frames; slowest ${Math.round(Math.max(...times))} ms${threadCount ? `; threads: ${threadCount}` : ''}`,
  }
}

/** Adds to the site a 640×480 webcam clip, a model of the London set and the clip's person, and face-api. */
async function prepareSite(): Promise<void> {
  const [site, london] = [getSiteDirectory(), getDatasetPath('london')]
  if (existsSync(join(site, 'face-api'))) return
  const [source, portrait] = [
    join(getDatasetPath('video'), 'webcam/cap12_edit.mp4'),
    getScratchPath('webcam.png'),
  ]
  const runFfmpeg = (...args: string[]): string =>
    runProgram('ffmpeg', '-v', 'error', '-y', '-i', source, ...args)
  runFfmpeg('-t', '4', '-an', '-vf', 'scale=640:480,fps=30', '-g', '1', join(site, 'clip.mp4'))
  runFfmpeg('-ss', '20.6', '-frames:v', '1', '-vf', 'scale=640:480', portrait)
  const people = readdirSync(london).filter((name) => /^\d+$/.test(name))
  const { model } = await facespace.trainOnPhotos([
    ...people.map((label) => ({ label, photo: join(london, label, 'neutral.jpg') })),
    { label: 'webcam', photo: portrait },
  ])
  await facespace.saveModel(join(site, 'london.model'), model)
  cpSync(join(MODULES, '@vladmandic/face-api/model'), join(site, 'face-api/model'), { recursive: true })
  for (const path of globSync(
    ['@vladmandic/face-api/dist/face-api.esm.js', '@tensorflow/tfjs-backend-wasm/dist/*.wasm'],
    { cwd: MODULES },
  ))
    cpSync(join(MODULES, path), join(site, 'face-api', basename(path)))
}

let sitePreparation: Promise<void> | undefined

async function createContenders(isIsolated: boolean): Promise<Contenders> {
  await (sitePreparation ??= prepareSite())
  const createFaceApiContender =
    (backend: string, inputSize: number, frames: FrameOptions, useAllCores: boolean = false) =>
    async () =>
      summarizeFrames(
        await runPageTask('timeFaceApi', { ...frames, backend, inputSize, useAllCores }, { isIsolated }),
        'embedded',
      )
  return {
    'facespace, FaceTracker': async () =>
      summarizeFrames(await runPageTask('timeTracker', FRAMES, { isIsolated }), 'named'),
    'face-api, wasm, tiny detector at 160': createFaceApiContender('wasm', 160, FRAMES),
    ...(isIsolated && {
      'face-api, wasm, tiny detector at 160, on every core': createFaceApiContender(
        'wasm',
        160,
        FRAMES,
        true,
      ),
    }),
    ...(isIsolated &&
      !options.quick && {
        'face-api, wasm, tiny detector at its default 416': createFaceApiContender('wasm', 416, FRAMES),
        'face-api, webgl, tiny detector at 160': createFaceApiContender('webgl', 160, FEW_FRAMES),
        'face-api, cpu, tiny detector at 160': createFaceApiContender('cpu', 160, FEW_FRAMES),
      }),
  }
}

export const browserSuite: Suite = {
  'video frame, with threads': () => createContenders(true),
  'video frame, without cross-origin isolation': () => createContenders(false),
}
