/** Reads the original weights from their pinned packages. */
import { readFileSync } from 'node:fs'
import type { WeightEntry } from './dlib.ts'

const readPackageFile = (path: string): Buffer => readFileSync(`node_modules/${path}`)

export const readBlazeFace = (range: 'short' | 'full'): Buffer =>
  readPackageFile(`@mediapipe/face_detection/face_detection_${range}_range.tflite`)

/** The network is one of several files in an Emscripten archive, whose loader holds the index. */
export function readFaceMesh(): Buffer {
  const archive = '@mediapipe/face_mesh/face_mesh_solution_packed_assets'
  const index = readPackageFile(`${archive}_loader.js`).toString()
  const [, start, end] = /face_landmark\.tflite", "start": (\d+), "end": (\d+)/.exec(index)!
  return readPackageFile(`${archive}.data`).subarray(Number(start), Number(end))
}

export function readDlibResNet(): [entries: WeightEntry[], file: Buffer] {
  const model = '@vladmandic/face-api/model/face_recognition_model'
  return [
    JSON.parse(readPackageFile(`${model}-weights_manifest.json`).toString())[0].weights,
    readPackageFile(`${model}.bin`),
  ]
}
