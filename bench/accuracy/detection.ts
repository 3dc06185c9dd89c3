/** Detection recall and false alarms. */
import type { Box } from '../../src/face/face.ts'
import { facespace } from '../built.ts'
import { type DatasetName, getDatasetPath } from '../data.ts'
import { countMatchedFaces, readFddb } from './fddb.ts'
import { type AccuracyGroup, type AccuracyRow, formatRate } from './rows.ts'

async function detectBoxes(file: string): Promise<{ detections: Box[]; x: number; y: number }> {
  const image = await facespace.readPicture(file)
  const faces = await facespace.detectFaces(image)
  return { detections: faces.map(({ box }) => box), x: image.width / 2, y: image.height / 2 }
}

async function measureFddb(): Promise<AccuracyRow[]> {
  const photos = []
  for (const { file, boxes } of readFddb(getDatasetPath('fddb')))
    photos.push({ boxes, ...(await detectBoxes(file)) })
  // The thresholds were tuned on the photos with even indices.
  const parts = { 'all photos': photos, 'the half not tuned on': photos.filter((_, i) => i % 2 === 1) }
  return Object.entries(parts).flatMap(([name, part]) =>
    [0.5, 0.3].map((minIou) => ({
      test: `FDDB, ${name}: faces found at IoU ≥ ${minIou}`,
      ours: formatRate(
        part.reduce((sum, { boxes, detections }) => sum + countMatchedFaces(boxes, detections, minIou), 0),
        part.flatMap(({ boxes }) => boxes).length,
      ),
    })),
  )
}

async function measureFalseAlarms(): Promise<AccuracyRow[]> {
  const files = await facespace.findPictures([getDatasetPath('no-faces')])
  let alarmCount = 0
  for (const file of files) alarmCount += (await detectBoxes(file)).detections.length
  return [{ test: `False alarms in ${files.length} scenes with no face`, ours: String(alarmCount) }]
}

async function measurePortraits(title: string, name: DatasetName): Promise<AccuracyRow[]> {
  const files = await facespace.findPictures([getDatasetPath(name)])
  let count = 0
  for (const file of files) {
    const { detections, x, y } = await detectBoxes(file)
    if (detections.some((box) => box.x < x && x < box.x + box.width && box.y < y && y < box.y + box.height))
      count++
  }
  return [{ test: `${title}: the face in the centre found`, ours: formatRate(count, files.length) }]
}

export const detectionGroup: AccuracyGroup = {
  FDDB: measureFddb,
  scenes: measureFalseAlarms,
  LFW: () => measurePortraits('LFW', 'lfw'),
  London: () => measurePortraits('London', 'london'),
}
