/** Whether Chromium gives the verdicts of Node.js, with a model file that Node.js wrote. */
import { cpSync } from 'node:fs'
import { join } from 'node:path'
import { getSiteDirectory, runPageTask } from '../browser/vite-app.ts'
import { facespace } from '../built.ts'
import { getDatasetPath } from '../data.ts'
import { type AccuracyGroup, type AccuracyRow, formatRate } from './rows.ts'

/** Half of these people are enrolled from their first photo, and everyone's second photo is a probe. */
const PERSON_COUNT = 200

async function compareVerdicts(): Promise<AccuracyRow[]> {
  const { samples } = await facespace.openDataset(getDatasetPath('lfw'))
  const people = [...Map.groupBy(samples, ({ label }) => label).values()]
    .filter(({ length }) => length > 1)
    .slice(0, PERSON_COUNT)
  const enrolled = people.filter((_, i) => i % 2 === 0).map(([{ label, name }]) => ({ label, photo: name }))
  const probes = people.map(([, { name }]) => name)
  const { model } = await facespace.trainOnPhotos(enrolled)
  const site = getSiteDirectory()
  await facespace.saveModel(join(site, 'lfw.model'), model)
  const urls = probes.map((_, i) => `photos/${i}.jpg`)
  probes.forEach((path, i) => cpSync(path, join(site, urls[i])))

  const inNode = await Array.fromAsync(facespace.identifyPhotos(model, probes), ({ faces }) => faces!)
  const inBrowser = await runPageTask('identify', urls)
  const formatVerdicts = (faces: { verdict: string; label: string | null }[]): string =>
    faces.map(({ verdict, label }) => `${verdict} ${label}`).join()
  const agreeing = probes
    .keys()
    .filter((i) => formatVerdicts(inNode[i]) === formatVerdicts(inBrowser[i]))
    .toArray()
  const differences = agreeing.flatMap((i) =>
    inNode[i].map(({ distance }, j) => Math.abs(distance - inBrowser[i][j].distance)),
  )
  const knownCount = inNode.flat().filter(({ label }) => label !== null).length
  return [
    {
      test: `LFW photos with the verdicts of Node.js, ${model.descriptor} (${inNode.flat().length} faces, ${knownCount} known)`,
      ours: formatRate(agreeing.length, probes.length),
    },
    {
      test: `Largest difference in distance, ${model.descriptor}`,
      ours: Math.max(...differences).toExponential(1),
    },
  ]
}

export const browserGroup: AccuracyGroup = {
  'the verdicts of Node.js': compareVerdicts,
}
