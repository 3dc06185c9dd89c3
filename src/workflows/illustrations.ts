import { join } from 'node:path'
import type { Picture } from '../image/index.ts'
import { checkOutputFiles, type OutputFile, writeDrawing, writeOutput } from '../platform/node/index.ts'
import {
  drawEigenfaces,
  drawFaceSheet,
  drawFisherfaces,
  drawMeanFace,
  drawVarianceCurve,
  type Model,
} from '../recognition/index.ts'

const SHEET_GRID = { columns: 8, rows: 4 }

/**
 * Writes the mean face, leading eigenfaces and Fisherfaces, and variance curve of `model` to
 * `outputDirectory`, and returns their paths.
 */
export async function writeIllustrations(outputDirectory: string, model: Model): Promise<string[]> {
  const count = SHEET_GRID.columns * SHEET_GRID.rows
  const sheets = Object.entries({
    eigenfaces: drawEigenfaces(model, count),
    fisherfaces: drawFisherfaces(model, count),
  })
  const images = new Map<string, Picture>([[join(outputDirectory, 'mean.png'), drawMeanFace(model)]])
  for (const [name, faces] of sheets) {
    if (faces.length > 0)
      images.set(join(outputDirectory, `${name}.png`), drawFaceSheet(faces, SHEET_GRID.columns))
  }
  const curvePath = join(outputDirectory, 'variance.svg')
  const imageOutputs = Array.from(images.keys(), (path): OutputFile => ({ path, kind: 'drawing' }))
  checkOutputFiles([...imageOutputs, { path: curvePath, kind: 'chart' }], [])
  for (const [path, image] of images) await writeDrawing(path, image)
  await writeOutput(curvePath, 'chart', drawVarianceCurve(model))
  return [...images.keys(), curvePath]
}
