/** How many faces `blurFaces` hides, and whether anyone can be identified afterwards. */
import { type Box, computeArea, computeIntersectionArea } from '../../src/face/face.ts'
import { facespace } from '../built.ts'
import { getDatasetPath } from '../data.ts'
import { readFddb } from './fddb.ts'
import { type AccuracyGroup, type AccuracyRow, formatPercent, formatRate } from './rows.ts'

/** A face is covered if one region holds this fraction of the part of its box that is in the photo. */
const MIN_COVERAGE = 0.9

async function measureFddb(): Promise<AccuracyRow[]> {
  const photos: { faceCount: number; coveredCount: number }[] = []
  for (const { file, boxes } of readFddb(getDatasetPath('fddb'))) {
    const blurred = await facespace.blurFaces(file)
    const bounds: Box = { x: 0, y: 0, width: blurred.width, height: blurred.height }
    const isCovered = (box: Box): boolean =>
      blurred.regions.some(
        (region) =>
          computeIntersectionArea(region, box) >= MIN_COVERAGE * computeIntersectionArea(bounds, box),
      )
    photos.push({ faceCount: boxes.length, coveredCount: boxes.filter(isCovered).length })
  }
  // The thresholds were tuned on the photos with even indices.
  const parts = { 'even photos, tuned on': 0, 'odd photos': 1 }
  return Object.entries(parts).map(([name, parity]) => {
    const part = photos.filter((_, i) => i % 2 === parity)
    return {
      test: `FDDB, ${name}: faces covered`,
      ours: formatRate(
        part.reduce((sum, { coveredCount }) => sum + coveredCount, 0),
        part.reduce((sum, { faceCount }) => sum + faceCount, 0),
      ),
    }
  })
}

/** The hardest case: the model is made from the very faces that are then hidden. */
async function measureIdentification(): Promise<AccuracyRow[]> {
  const files = readFddb(getDatasetPath('fddb')).map(({ file }) => file)
  let model = await facespace.createModel()
  for (const file of files)
    for (const [i, { embedding }] of (await facespace.embedFaces(file)).entries())
      model = facespace.enrollEmbeddings(model, `${file} ${i}`, [embedding])
  const faces = []
  for (const file of files)
    faces.push(...(await facespace.identifyPhoto(model, await facespace.blurFaces(file))))
  const namedCount = faces.filter(({ label }) => label !== null).length
  const test = `FDDB after blurring, with its ${model.gallery.people.length} faces enrolled`
  return [{ test, ours: `${faces.length} found, ${namedCount} named` }]
}

async function measureScenes(): Promise<AccuracyRow[]> {
  const files = await facespace.findPictures([getDatasetPath('no-faces')])
  let fractionSum = 0
  for (const file of files) {
    const { regions, width, height } = await facespace.blurFaces(file)
    fractionSum += Math.min(1, regions.reduce((sum, box) => sum + computeArea(box), 0) / (width * height))
  }
  return [{ test: 'Scenes with no face: mean area hidden', ours: formatPercent(fractionSum / files.length) }]
}

export const blurGroup: AccuracyGroup = {
  coverage: measureFddb,
  identification: measureIdentification,
  scenes: measureScenes,
}
